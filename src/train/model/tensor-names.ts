// Each family's tensors, by the names that `transformers` gives them.

import type { Architecture } from './architecture';
import type { Shapes } from './parameters';

/** What reads the last hidden state: the next token's logits, PPO's value, or a reward model's score. */
export const HEADS = {
  language: 'lm_head.weight',
  value: 'v_head.weight',
  score: 'score.weight',
} as const;
export type Head = keyof typeof HEADS;

const FAMILIES = {
  gpt2: {
    root: 'transformer.',
    embedding: 'wte',
    block: 'h',
    lastNorm: 'ln_f',
    norms: ['ln_1', 'ln_2'],
    attentionIn: ['attn.c_attn'],
    attentionOut: 'attn.c_proj',
    feedIn: ['mlp.c_fc'],
    feedOut: 'mlp.c_proj',
  },
  llama: {
    root: 'model.',
    embedding: 'embed_tokens',
    block: 'layers',
    lastNorm: 'norm',
    norms: ['input_layernorm', 'post_attention_layernorm'],
    attentionIn: ['self_attn.q_proj', 'self_attn.k_proj', 'self_attn.v_proj'],
    attentionOut: 'self_attn.o_proj',
    feedIn: ['mlp.gate_proj', 'mlp.up_proj'],
    feedOut: 'mlp.down_proj',
  },
};

export interface Linear {
  /** Without `.weight`. */
  readonly name: string;
  readonly inputs: number;
  readonly outputs: number;
  readonly hasBias: boolean;
}

export interface Block {
  readonly norms: readonly string[];
  /** Side by side, they give the queries, the keys and the values. */
  readonly attentionIn: readonly Linear[];
  readonly attentionOut: Linear;
  /** With two, the first gates the second. */
  readonly feedIn: readonly Linear[];
  readonly feedOut: Linear;
}

export interface TensorNames {
  /** What every name but a head's begins with. */
  readonly root: string;
  readonly embedding: string;
  readonly positionEmbedding: string | undefined;
  readonly blocks: readonly Block[];
  readonly lastNorm: string;
  readonly languageHead: string;
}

export function tensorNames(architecture: Architecture): TensorNames {
  const { family, width, innerWidth, heads, keyHeads, headSize, tied } = architecture;
  const { root, ...names } = FAMILIES[family];
  const queries = heads * headSize;
  const keys = keyHeads * headSize;
  const blocks = Array.from({ length: architecture.layers }, (_, i): Block => {
    const prefix = `${root}${names.block}.${i}.`;
    const linear = (name: string, inputs: number, outputs: number): Linear => ({
      name: prefix + name,
      inputs,
      outputs,
      hasBias: architecture.biased.includes(name.slice(name.indexOf('.') + 1)),
    });
    const sizes = family === 'gpt2' ? [queries + 2 * keys] : [queries, keys, keys];
    return {
      norms: names.norms.map((name) => prefix + name),
      attentionIn: names.attentionIn.map((name, k) => linear(name, width, sizes[k])),
      attentionOut: linear(names.attentionOut, queries, width),
      feedIn: names.feedIn.map((name) => linear(name, width, innerWidth)),
      feedOut: linear(names.feedOut, innerWidth, width),
    };
  });
  const embedding = `${root}${names.embedding}.weight`;
  return {
    root,
    embedding,
    blocks,
    positionEmbedding: family === 'gpt2' ? `${root}wpe.weight` : undefined,
    lastNorm: root + names.lastNorm,
    languageHead: tied ? embedding : HEADS.language,
  };
}

export const linearsOf = (block: Block): Linear[] => [
  ...block.attentionIn,
  block.attentionOut,
  ...block.feedIn,
  block.feedOut,
];

/** Those of the heads that are not the embeddings too. */
export function headShapes(
  { vocabulary, width, tied }: Architecture,
  heads: readonly Head[],
): Shapes {
  return new Map(
    heads
      .filter((head) => !(tied && head === 'language'))
      .map((head) => [HEADS[head], [head === 'language' ? vocabulary : 1, width]]),
  );
}

export function modelShapes(architecture: Architecture, heads: readonly Head[]): Shapes {
  const { family, vocabulary, positions, width } = architecture;
  const { embedding, positionEmbedding, blocks, lastNorm } = tensorNames(architecture);
  const shapes = new Map<string, readonly number[]>([[embedding, [vocabulary, width]]]);
  if (positionEmbedding) shapes.set(positionEmbedding, [positions, width]);
  const norm = (name: string): void => {
    shapes.set(`${name}.weight`, [width]);
    if (family === 'gpt2') shapes.set(`${name}.bias`, [width]);
  };
  const linear = ({ name, inputs, outputs, hasBias }: Linear): void => {
    shapes.set(`${name}.weight`, family === 'gpt2' ? [inputs, outputs] : [outputs, inputs]);
    if (hasBias) shapes.set(`${name}.bias`, [outputs]);
  };
  for (const { norms, attentionIn, attentionOut, feedIn, feedOut } of blocks) {
    norm(norms[0]);
    [...attentionIn, attentionOut].forEach(linear);
    norm(norms[1]);
    [...feedIn, feedOut].forEach(linear);
  }
  norm(lastNorm);
  return new Map([...shapes, ...headShapes(architecture, heads)]);
}
