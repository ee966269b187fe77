import { findingsOf } from '../analysis/findings';
import { explain } from '../analysis/findings/explain';
import {
  SEVERITIES,
  type Finding,
  type RuleSettings,
  type Severity,
} from '../analysis/findings/finding';
import { RULES } from '../analysis/findings/rules';
import { openRun, withSettledStatus } from '../logs/open';
import { InputError } from '../platform/errors';
import { stringifyJson } from '../platform/json';
import { formatCount, formatSteps } from '../shared/format';
import { printable, printError, write, type OutputOptions } from './output';

interface CheckOptions extends OutputOptions {
  readonly failOn?: Severity;
  readonly rule?: readonly string[];
}

function ruleSettings(assignments: readonly string[]): RuleSettings {
  const settings = assignments.map((assignment): [string, number | false] => {
    const [id, value = ''] = assignment.split('=');
    const refuse = (cause: string): InputError => new InputError(`--rule ${assignment}: ${cause}.`);
    const rule = RULES.find((known) => known.id === id);
    if (!rule) throw refuse(`the rules are ${RULES.map((known) => known.id).join(', ')}`);
    if (value === 'off') return [id, false];
    if (rule.threshold === undefined)
      throw refuse('this rule has no threshold, and can only be turned off');
    if (value.trim() === '' || !(Number(value) >= 0)) throw refuse('give "off" or a threshold');
    return [id, Number(value)];
  });
  return Object.fromEntries(settings);
}

function describe({
  id,
  severity,
  title,
  first_step,
  last_step,
  message,
  follows,
  remedy,
}: Finding): string {
  const details = [
    message,
    follows && `Possible causes: ${follows}.`,
    remedy?.advice,
    remedy?.override ?? (remedy?.key && `Setting: ${remedy.key}`),
    remedy?.versionNote,
  ];
  const lines = [
    `${severity}: ${title}, ${formatSteps(first_step, last_step)} (${id})`,
    ...details.flatMap((line) => (line ? `  ${line}` : [])),
  ];
  return `${lines.map(printable).join('\n')}\n`;
}

export async function checkCommand(
  path: string,
  { json, failOn, rule = [] }: CheckOptions,
): Promise<void> {
  const settings = ruleSettings(rule);
  const run = await withSettledStatus(await openRun(path));
  await run.deriveCurves?.(Infinity);
  const findings = await Promise.all(
    findingsOf(run, settings).map((finding) => explain(run, finding)),
  );
  const { notices } = run.info;
  notices.forEach(printError);
  const documents = findings.map(
    ({ id, severity, first_step, last_step, message, title, follows, remedy }) => ({
      id,
      severity,
      first_step,
      last_step,
      message,
      title,
      follows,
      advice: remedy?.advice,
      setting: remedy?.key,
      override: remedy?.override,
      version_note: remedy?.versionNote,
    }),
  );
  const none = `No findings in ${formatCount(run.metrics.times.step.length, 'logged step')}. Rules check only the logged metrics, and most rules need ten logged steps.\n`;
  await write(
    json
      ? `${stringifyJson({ findings: documents, notices })}\n`
      : findings.map(describe).join('\n') || none,
  );
  if (
    failOn &&
    findings.some(({ severity }) => SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(failOn))
  )
    process.exitCode = 1;
}
