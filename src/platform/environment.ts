// The variables that a child process gets.

const ownVariables = new Set<string>();

/** For a native library, which reads its settings there. No child gets it, and a value of the user's own stands. */
export function setForThisProcess(name: string, value: string): void {
  if (process.env[name] !== undefined) return;
  process.env[name] = value;
  ownVariables.add(name);
}

/** For any program but `process.execPath`. An Electron application that it starts must not behave as Node. */
export function programEnvironment(more: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith('ELECTRON_') && !ownVariables.has(name),
  );
  return { ...Object.fromEntries(inherited), ...more };
}

/**
 * For one of Rollscope's scripts, run by `process.execPath`. In desktop VS Code that program is
 * Electron, which opens a window unless it is told to behave as Node.
 */
export const nodeEnvironment = (more: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv =>
  programEnvironment({ ...more, ELECTRON_RUN_AS_NODE: '1' });
