import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ConfigFile, flagLayers, resolveLayers } from '../../src/cli/train-config';
import { ConfigDocument } from '../../src/config/document';
import { configKeys } from '../../src/config/keys';
import { parseOverride } from '../../src/config/override';
import { resolveConfig } from '../../src/config/resolve';
import { PRESET_NAMES } from '../../src/config/schema';
import { configTemplate } from '../../src/config/template';
import { flattenSettings } from '../../src/platform/settings';
import { clipSettings } from '../../src/rl/losses/vanilla';
import { scratch } from '../support/cli';
import { put, ROOT } from '../support/files';

function problemsIn(text) {
  const document = new ConfigDocument(text);
  return document
    .check()
    .problems.map(({ offset, message }) => `${document.lineAt(offset)}: ${message}`);
}

describe('a problem is given on its line', () => {
  test.each([
    [
      '"actor": { "clip_ratio_hihg": 0.3 }',
      'Unknown key "actor.clip_ratio_hihg". Did you mean "actor.clip_ratio_high"?',
    ],
    ['"lr": 0.1', 'Unknown key "lr". Did you mean "actor.optim.lr"?'],
    [
      '"actor.optim.lr": 0.1',
      'Write "actor.optim.lr" as nested objects: a key cannot contain dots.',
    ],
    ['"rollout": { "n": "8" }', 'rollout.n must be a number, not "8".'],
    ['"rollout": { "n": 2.5 }', 'rollout.n must be a whole number, not 2.5.'],
    ['"actor": { "clip_ratio_c": 1 }', 'actor.clip_ratio_c must be above 1, not 1.'],
    ['"actor": { "optim": { "lr": 1e999 } }', 'actor.optim.lr must be a number, not Infinity.'],
    ['"actor": []', 'actor must be an object of settings, not [].'],
    ['"preset": "dapoo"', 'preset must be "dapo"'],
    [
      '"reward_model": { "overlong_buffer": { "len": 0 } }',
      'reward_model.overlong_buffer.len must be at least 1, not 0.',
    ],
    ['"data": { "max_response_length": 4 }', 'is longer than the max response length'],
    [
      '"rollout": { "n": 1 }',
      'Dynamic sampling would drop every group, because each group has only one response.',
    ],
    ['"data": { "train_batch_size": 2 }', 'has more groups than a step'],
    ['"data": { "gen_batch_size": 2 }', 'Dynamic sampling could never fill a step'],
    ['"algorithm": { "gae_lambda": 0.9 }', 'Did you mean "algorithm.lam"?'],
    ['"dpo": { "beta": 0.3 }', 'dpo.beta has no effect in the dapo preset.'],
    [
      '"preset": "dpo", "actor": { "clip_ratio": 0.1 }',
      'actor.clip_ratio has no effect in the dpo preset.',
    ],
    ['"actor": { "policy_loss": { "loss_mode": "gspo" } }', 'GSPO is a mean over responses'],
    ['"preset": "ppo", "replay": { "enable": true }', 'cannot train a value head'],
    [
      '"preset": "gspo", "adaptive": { "clipping": { "enable": true, "min_clip_range": 0.035 } }',
      'starts at 0.03 (actor.clip_ratio_low)',
    ],
    ['"replay": { "path": "run" }', 'set replay.enable to true'],
    ['"preset": "rlhf", "data": { "task": "sort" }', 'No reward model ships for sort'],
    ['"data": { "train_files": 3 }', 'data.train_files must be a path, or a list of paths, not 3.'],
    [
      '"reward_model": { "parts": [{}, { "wieght": 2 }] }',
      'Unknown key "reward_model.parts.1.wieght"',
    ],
    [
      '"reward_model": { "parts": [{ "weight": "2" }] }',
      'reward_model.parts.0.weight must be a number, not "2".',
    ],
    ['"sweep": { "seeds": [1, 1] }', 'Seed 1 is listed twice.'],
    ['"sweep": { "variants": [{}] }', 'sweep.variants.0.name is missing.'],
    ['"sweep": { "variants": [{ "name": "a" }, { "name": "a" }] }', 'Two variants are named "a".'],
    [
      '"sweep": { "variants": [{ "name": "a", "rollout": { "n": 0 } }] }',
      'rollout.n must be at least 1, not 0.',
    ],
    ['"seed": 2', '"seed" is set twice.'],
    ['"name": True', 'This is not JSON.'],
    ['"name": "a" "x": 1', 'A comma is missing'],
    ['"__proto__": { "seed": 3 }', 'Unknown key "__proto__"'],
  ])('%s', (line, message) => {
    const problems = problemsIn(`{\r\n  "seed": 1, // why\r\n  ${line},\r\n}`);
    expect(problems).toEqual([expect.stringContaining(message)]);
    expect(problems[0]).toMatch(/^3: /);
  });

  test.each(['', '[]', '['.repeat(200_000)])('a file that is no object is refused (%#)', (text) => {
    expect(problemsIn(text)).toEqual([expect.stringMatching(/^1: .*config/)]);
  });
});

describe('--set', () => {
  test.each([
    ['clip_ratio_high=0.2', { actor: { clip_ratio_high: 0.2 } }],
    ['actor.optim.lr=1E-5', { actor: { optim: { lr: 1e-5 } } }],
    ['filter_groups.enable=False', { algorithm: { filter_groups: { enable: false } } }],
    ['clip_ratio_high=null', { actor: { clip_ratio_high: null } }],
    ['name=007', { name: '007' }],
    ['name=a=b', { name: 'a=b' }],
    ['model=007', { model: '007' }],
    ['model=null', { model: null }],
    ['train_files=["a", "b"]', { data: { train_files: ['a', 'b'] } }],
    ['parts=[{"weight": 2}]', { reward_model: { parts: [{ weight: 2 }] } }],
  ])('%s', (assignment, settings) => expect(parseOverride(assignment)).toEqual(settings));

  test.each([
    [
      'enable=true',
      'Name one of algorithm.filter_groups.enable, reward_model.overlong_buffer.enable',
    ],
    ['temprature=1', 'Did you mean "rollout.temperature"?'],
    ['seed', 'KEY=VALUE'],
  ])('%s is refused', (assignment, message) =>
    expect(() => parseOverride(assignment)).toThrow(message),
  );

  test('flags win over the file, and the one at fault is named', () => {
    const path = put(
      join(scratch(), 'a.rollscope.jsonc'),
      '{\n"seed": 5,\n"rollout": { "n": 0 } }',
    );
    const resolve = (flags) => resolveLayers([new ConfigFile(path).layer(), ...flagLayers(flags)]);
    expect(resolve({ seed: 7, set: ['rollout.n=4'] })).toMatchObject({
      seed: 7,
      rollout: { n: 4 },
    });
    expect(() => resolve({})).toThrow(`${path}:3: rollout.n must be at least 1`);
    expect(() => resolve({ set: ['rollout.n=x'] })).toThrow(
      '--set rollout.n=x: rollout.n must be a number',
    );
  });
});

test('a config saved as Windows-1252 is read, unless a value has lost a character', () => {
  const settingsOf = (text) =>
    new ConfigFile(put(join(scratch(), 'a.rollscope.jsonc'), Buffer.from(text, 'latin1'))).layer()
      .settings;
  expect(settingsOf('// café\n{ "name": "tea" }')).toEqual({ name: 'tea' });
  expect(() => settingsOf('{\0}\0')).toThrow('This text is not UTF-8');
  expect(() => settingsOf('{\n"name": "café" }')).toThrow(':2: This text is not UTF-8');
});

const TEXT = '// café\r\n{ "name": "café", }';
test.each([
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
])('a config saved as %s is read', (_, bytes) => {
  expect(new ConfigFile(put(join(scratch(), 'a.rollscope.jsonc'), bytes)).layer().settings).toEqual(
    {
      name: 'café',
    },
  );
});

test.each(PRESET_NAMES)('a new %s config is the preset, written out', (preset) => {
  const bounded = ({ actor, ...rest }) => ({
    ...rest,
    actor: { ...actor, ...clipSettings(actor) },
  });
  expect(bounded(new ConfigDocument(configTemplate(preset)).check().config)).toEqual(
    bounded(resolveConfig({ preset }).config),
  );
});

test.each(
  readdirSync(join(ROOT, 'examples'), { recursive: true }).filter((name) =>
    name.endsWith('.jsonc'),
  ),
)('the example %s is valid, and the files that it names are there', (name) => {
  const file = new ConfigFile(join(ROOT, 'examples', name));
  expect(file.document.check().problems).toEqual([]);
  const script = file.command()?.command.split(' ').at(-1);
  if (script) expect(readdirSync(join(ROOT, 'examples', name, '..'))).toContain(script);
  else expect(resolveLayers([file.layer()]).seed).toBe(1);
});

test("a file's paths start from its folder, and one that leads nowhere is named with its line", () => {
  const folder = scratch();
  const data = put(join(folder, 'data', 'rows.jsonl'), '');
  const resolve = (text) =>
    resolveLayers([
      new ConfigFile(put(join(folder, 'configs', 'a.rollscope.jsonc'), text)).layer(),
    ]);
  expect(resolve('{ "data": { "train_files": ["../data/rows.jsonl"] } }').data.train_files).toEqual(
    [data],
  );
  expect(() => resolve('{ "reward_model": { "parts": [\n{},\n{ "path": "gone.py" }] } }')).toThrow(
    `a.rollscope.jsonc:3: reward_model.parts.1.path names ${join(folder, 'configs', 'gone.py')}`,
  );
});

test('every key has hover text, and the docs give its default', () => {
  expect(configKeys().filter((key) => key.description === '')).toEqual([]);
  const docs = readFileSync(join(ROOT, 'docs', 'config.md'), 'utf8').replace(/ +/g, ' ');
  for (const [key, value] of flattenSettings(resolveConfig({}).config)) {
    expect(docs).toContain(`| \`${key}\` | \`${JSON.stringify(value)}\` |`);
  }
});

test.each([
  ['lr', 'actor.optim.lr'],
  ['temperature', 'rollout.temperature'],
])('--set %s is %s, though other keys end so too', (name, key) => {
  expect(flattenSettings(parseOverride(`${name}=1`))).toEqual([[key, 1]]);
});
