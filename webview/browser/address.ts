// What a page's address says: `?run=PATH` for each of its runs, and `step` for where to start.

const parameters = new URLSearchParams(location.search);

/** The list of runs has none. */
export const pageRuns = parameters.getAll('run');
export const pageStep = parameters.has('step') ? Number(parameters.get('step')) : undefined;

/** The panel of one run, or the comparison of several. */
export function addressOf(runs: readonly string[], step?: number): string {
  const query = new URLSearchParams(runs.map((path) => ['run', path]));
  if (step !== undefined) query.set('step', String(step));
  return `./?${query.toString()}`;
}
