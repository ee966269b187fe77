// The dark or the light theme. It follows the system, unless the user has switched to the other one.

import { computed, effect, signal } from '@preact/signals';

const STORAGE_KEY = 'rollscope.theme';
const systemQuery = matchMedia('(prefers-color-scheme: dark)');
const systemIsDark = signal(systemQuery.matches);
const chosen = signal(localStorage.getItem(STORAGE_KEY));

export const isDark = computed(() =>
  chosen.value === null ? systemIsDark.value : chosen.value === 'dark',
);

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const dark = !isDark.value;
  if (dark === systemIsDark.value) localStorage.removeItem(STORAGE_KEY);
  else localStorage.setItem(STORAGE_KEY, dark ? 'dark' : 'light');
  chosen.value = localStorage.getItem(STORAGE_KEY);
}

/** Marks the body as VS Code does. The toolkit and the charts watch those attributes. */
export function applyTheme(): void {
  systemQuery.addEventListener('change', ({ matches }) => (systemIsDark.value = matches));
  window.addEventListener('storage', () => (chosen.value = localStorage.getItem(STORAGE_KEY)));
  effect(() => {
    const kind = isDark.value ? 'vscode-dark' : 'vscode-light';
    document.body.dataset.vscodeThemeKind = kind;
    document.body.className = kind;
  });
}
