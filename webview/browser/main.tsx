// Loaded before a view under `rollscope view`. It supplies what VS Code would: the API and the theme.

import { render } from 'preact';
import { receive } from './bridge';
import './browser.css';
import { applyTheme } from './colour-theme';
import './colour-theme.css';
import { TopBar } from './top-bar';

// Each tab keeps the state of each address over a reload.
const STATE_KEY = `rollscope.state${location.search}`;

window.acquireVsCodeApi = () => ({
  postMessage: receive,
  getState: (): unknown => JSON.parse(sessionStorage.getItem(STATE_KEY) ?? 'null'),
  setState: (state) => sessionStorage.setItem(STATE_KEY, JSON.stringify(state)),
});

applyTheme();
const bar = document.createElement('div');
bar.className = 'row top-bar';
document.body.prepend(bar);
render(<TopBar />, bar);
