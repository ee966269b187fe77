import { render } from 'preact';
import '../base.css';
import '../page.css';
import { saveStateOnChange } from '../kept';
import { connect } from '../run-state';
import { Compare } from './compare';
import './compare.css';

connect();
saveStateOnChange();
render(<Compare />, document.getElementById('rollscope-compare') ?? document.body);
