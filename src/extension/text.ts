// Text from files stays text.
import { hideSecretsInText } from '../platform/secrets';

/**
 * Text for a notification. VS Code turns `[label](command:…)` there into a live link, and run names,
 * paths and errors come from files.
 */
export function inert(text: string): string {
  return hideSecretsInText(text).replaceAll('](', ']\u200b(');
}

/** The same for labels, where `$(name)` would become an icon. */
export function iconless(text: string): string {
  return text.replaceAll('$(', '$\u200b(');
}
