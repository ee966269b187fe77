import { signal } from '@preact/signals';
import { color } from 'chart.js/helpers';

/** What a canvas needs of the theme, since it cannot use CSS variables. They are set in base.css. */
export interface Theme {
  readonly dark: boolean;
  readonly font: string;
  readonly text: string;
  readonly muted: string;
  readonly background: string;
  readonly line: string;
  /** An opaque grey. */
  readonly neutral: string;
  readonly warning: string;
  readonly error: string;
  readonly clip: Readonly<Record<'high' | 'low' | 'dual', string>>;
}

function readTheme(): Theme {
  const style = getComputedStyle(document.body);
  const value = (name: string): string => style.getPropertyValue(`--${name}`).trim();
  return {
    dark: !(document.body.dataset.vscodeThemeKind ?? '').endsWith('light'),
    font: style.fontFamily,
    text: value('text'),
    muted: value('muted'),
    background: value('vscode-editor-background'),
    line: value('line'),
    neutral:
      color(value('text'))
        .mix(color(value('vscode-editor-background')), 0.4)
        .rgbString() ?? value('muted'),
    warning: value('warning'),
    error: value('error'),
    clip: { high: value('clip-high'), low: value('clip-low'), dual: value('clip-dual') },
  };
}

export const theme = signal(readTheme());

// VS Code rewrites these attributes when the theme changes.
const observer = new MutationObserver(() => (theme.value = readTheme()));
observer.observe(document.documentElement, { attributeFilter: ['style'] });
observer.observe(document.body, { attributeFilter: ['class', 'data-vscode-theme-kind'] });
