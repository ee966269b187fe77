import { expect, test } from 'vitest';
import { warnOfNoTemplate } from '../../src/train/data/chat';
import { encodePrompt, encodeResponse } from '../../src/train/data/encoding';
import { Tokenizer } from '../../src/train/model/tokenizer';

const TOKENS = ['</s>', '▁', ...'\n:abcdefghijklmnopqrstuvwxyz', '▁y'];
const TEMPLATE = `{% if tools is not none %}{{ tools[0].name }}:{% endif %}{{ opening }}{% for m in messages %}{{ m.role }}:\n{{ m.content }}{% for call in m.tool_calls or [] %}{{ call.name }}{% endfor %}</s>{% endfor %}{% if add_generation_prompt %}assistant:\n{% endif %}`;

/** As Llama 2's, it puts a space before each text. */
const tokenizer = new Tokenizer(
  {
    added_tokens: [{ id: 0, content: '</s>', special: true, normalized: false }],
    normalizer: {
      type: 'Sequence',
      normalizers: [
        { type: 'Prepend', prepend: '▁' },
        { type: 'Replace', pattern: { String: ' ' }, content: '▁' },
      ],
    },
    pre_tokenizer: null,
    post_processor: null,
    decoder: { type: 'Replace', pattern: { String: '▁' }, content: ' ' },
    model: {
      type: 'BPE',
      vocab: Object.fromEntries(TOKENS.map((token, id) => [token, id])),
      merges: [['▁', 'y']],
    },
  },
  { chat_template: TEMPLATE },
);
const model = { tokenizer, endIds: [0], architecture: { vocabulary: TOKENS.length } };
const ASKED = [{ role: 'user', content: 'hi' }];
const rowWith = (fields) => ({ place: 'data.jsonl:3', fields });
const promptWith = (fields, reader = model) =>
  tokenizer.decode(encodePrompt(reader, rowWith(fields), 'prompt', ASKED).ids).trim();

test.each([
  ['text', 'hi', ' yes', '▁y e s </s>'],
  ['a turn', ASKED, [{ role: 'assistant', content: 'yes' }], 'y e s </s>'],
  [
    'a tool call',
    ASKED,
    [{ role: 'assistant', content: null, tool_calls: [{ name: 'add' }] }],
    'a d d </s>',
  ],
])('%s is encoded as it follows its prompt', (_, prompt, response, expected) => {
  const { ids } = encodeResponse(
    model,
    'row',
    'completion',
    response,
    encodePrompt(model, rowWith({}), 'prompt', prompt),
  );
  expect(ids.map((id) => TOKENS[id]).join(' ')).toBe(expected);
});

test.each([
  [{}, ''],
  [{ tools: null, chat_template_kwargs: null }, ''],
  [{ tools: [{ name: 'add' }] }, 'add:'],
  [{ tools: '[{"name": "add"}]', chat_template_kwargs: { opening: 'so ' } }, 'add:so '],
])("the chat template is given a row's %j", (fields, start) => {
  expect(promptWith(fields)).toBe(`${start}user:\nhi assistant:`);
});

test('a template named tool_use takes the rows that have tools', () => {
  const chat_template = ['default', 'tool_use'].map((name) => ({ name, template: name[0] }));
  const named = { ...model, tokenizer: new Tokenizer(tokenizer.definition, { chat_template }) };
  expect([promptWith({}, named), promptWith({ tools: [] }, named)]).toEqual(['d', 't']);
});

test.each([
  [{ tools: '[{' }, '"tools" is not JSON'],
  [{ tools: { name: 'add' } }, '"tools" must be a list'],
  [{ chat_template_kwargs: [1] }, '"chat_template_kwargs" must be an object'],
])('%j is refused at its row', (fields, cause) => {
  expect(() => promptWith(fields)).toThrow(`data.jsonl:3: ${cause}`);
});

test('messages for a model with no chat template get a warning', () => {
  const warnings = [];
  const rows = [{ place: 'data.jsonl:1', fields: { prompt: 'hi' } }, rowWith({ prompt: ASKED })];
  for (const reader of [tokenizer, new Tokenizer(tokenizer.definition, {})]) {
    const warn = (text) => warnings.push(text);
    warnOfNoTemplate({ config: { model: 'a/b' }, reference: { tokenizer: reader }, warn }, rows);
  }
  expect(warnings).toEqual([expect.stringContaining('data.jsonl:3 holds messages')]);
});
