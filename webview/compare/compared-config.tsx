import type { VNode } from 'preact';
import type { ComparedSetting } from '../../src/protocol';
import { Icon } from '../components/icon';
import { Pending } from '../components/states';
import { entries } from '../run-state';
import { useQuery } from '../use-query';
import { RunKey, runLabel } from './run-styles';

function Rows({
  title,
  rows,
  keyed,
}: {
  readonly title: string;
  readonly rows: readonly ComparedSetting[];
  readonly keyed?: boolean;
}): VNode | null {
  if (rows.length === 0) return null;
  return (
    <tbody>
      <tr class="section">
        <th>{title}</th>
        {entries.value.map((_, run) => (
          <th key={run}>
            <RunKey run={run} /> {runLabel(run)}
          </th>
        ))}
      </tr>
      {rows.map(({ label, cells, differs }) => (
        <tr key={label} data-setting={label}>
          <th class={keyed ? 'mono' : ''}>
            {/* A long key breaks at its dots. */}
            {label.replaceAll('.', '.\u200b')}{' '}
            {differs && !keyed && <Icon name="diff" class="warning" label="Differs" />}
          </th>
          {cells.map((cell, run) => (
            <td key={run} class={cell ? 'mono' : 'muted'} title={cell?.key}>
              {cell?.value ?? '–'}
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  );
}

export function ComparedConfig(): VNode {
  const answer = useQuery('comparedSettings', {});
  if (!answer.data) return <Pending answer={answer} />;
  const { common, differences, unlogged } = answer.data;
  const kinds = new Set(
    entries.value.map(({ summary }) => summary?.framework.replace(/^trl.*/, 'trl')),
  );
  return (
    <div class="scroll compared-config">
      <table>
        <Rows title="Main settings" rows={common} />
        <Rows title="Keys that differ" rows={differences} keyed />
      </table>
      {unlogged.length > 0 && (
        <p class="muted">No config was logged by {unlogged.map(runLabel).join(', ')}.</p>
      )}
      {kinds.size > 1 && (
        <p class="muted">
          Different trainers have different keys, so only their main settings are matched up.
        </p>
      )}
      {kinds.size === 1 && unlogged.length === 0 && differences.length === 0 && (
        <p class="muted">Their configs are the same.</p>
      )}
    </div>
  );
}
