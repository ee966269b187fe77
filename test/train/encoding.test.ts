import { expect, test } from 'vitest';
import { encodePrompt, encodeResponse } from '../../src/train/data/encoding';
import { Tokenizer } from '../../src/train/model/tokenizer';

const TOKENS = ['</s>', '▁', ...'\n:abcdefghijklmnopqrstuvwxyz', '▁y'];
const TEMPLATE = `{% for m in messages %}{{ m.role }}:\n{{ m.content }}{% for call in m.tool_calls or [] %}{{ call.name }}{% endfor %}</s>{% endfor %}{% if add_generation_prompt %}assistant:\n{% endif %}`;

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
    ...{ pre_tokenizer: null, post_processor: null },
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
    encodePrompt(model, 'row', 'prompt', prompt),
  );
  expect(ids.map((id) => TOKENS[id]).join(' ')).toBe(expected);
});
