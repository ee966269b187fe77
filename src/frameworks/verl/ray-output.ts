/** Without another process's output, or a progress bar, that landed on the end of the line. */
export function stripInterleavedOutput(text: string): string {
  return text.replace(/ ?(\[repeated \d+x across|\((\w+ )?pid=\d+|Training Progress:).*/, '');
}
