import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { Icon } from '../components/icon';
import { pageRuns } from './address';
import { isDark, switchTheme } from './colour-theme';

const MESSAGE_MS = 8000;

export const connectionError = signal<string | undefined>(undefined);
const message = signal('');
let messageTimer: number | undefined;

/** In place of the editor's notifications. */
export function showMessage(text: string): void {
  message.value = text;
  clearTimeout(messageTimer);
  messageTimer = window.setTimeout(() => (message.value = ''), MESSAGE_MS);
}

export function TopBar(): VNode {
  return (
    <>
      <strong>Rollscope</strong>
      {pageRuns.length > 0 && <a href="./">All runs</a>}
      <span class={connectionError.value ? 'grow ellipsis bad' : 'grow ellipsis'} role="status">
        {connectionError.value ?? message.value}
      </span>
      <button type="button" class="link" onClick={switchTheme}>
        <Icon name="color-mode" /> {isDark.value ? 'Light theme' : 'Dark theme'}
      </button>
    </>
  );
}
