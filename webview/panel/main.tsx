import { render } from 'preact';
import '../base.css';
import '../page.css';
import { onHostEvent } from '../host';
import { saved, saveStateOnChange } from '../kept';
import { connect, moveCursor } from '../run-state';
import { Panel } from './panel';
import './panel.css';
import { playing } from './state';

onHostEvent(({ type }) => {
  if (type !== 'replay') return;
  moveCursor(0);
  playing.value = true;
});
connect(saved.cursor);
saveStateOnChange();
render(<Panel />, document.getElementById('rollscope-panel') ?? document.body);
