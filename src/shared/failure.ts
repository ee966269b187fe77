/** The message that the command line ended with, or else the last that it printed. */
export function failureIn(output: string): string | undefined {
  const lines = output
    .split(/[\r\n]+/)
    // torchrun marks each process's lines.
    .map((line) => line.replace(/^\[rank\d+\]: /, ''))
    .filter((line) => line.trim() !== '');
  const message =
    lines.findLast((line) => /^rollscope: |^(\w+\.)*(?!ChildFailed)\w*Error\b/.test(line)) ??
    lines.at(-1);
  return message?.replace(/^rollscope: /, '');
}
