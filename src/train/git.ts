import { execFileSync } from 'node:child_process';

export function gitCommit(folder: string): string | undefined {
  try {
    const output = execFileSync('git', ['rev-parse', 'HEAD'], {
      cwd: folder,
      stdio: 'pipe',
      timeout: 5000,
      windowsHide: true,
    });
    return output.toString().trim();
  } catch {
    return undefined;
  }
}
