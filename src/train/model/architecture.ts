// What a config.json says of a model, in the same terms for each family, and the tensors it implies.

import * as z from 'zod';
import { fileError } from '../../platform/errors';
import { asString, type JsonObject } from '../../platform/json';

export interface Architecture {
  readonly family: 'gpt2' | 'llama';
  readonly vocabulary: number;
  readonly positions: number;
  readonly layers: number;
  readonly width: number;
  /** Of the feed-forward layers. */
  readonly innerWidth: number;
  readonly heads: number;
  /** Fewer than `heads` under grouped-query attention. */
  readonly keyHeads: number;
  readonly headSize: number;
  readonly epsilon: number;
  readonly activation: 'relu' | 'gelu' | 'silu';
  /** Whether the embeddings are the output head too. */
  readonly tied: boolean;
  /** The last parts of the names of the linear layers that have a bias. */
  readonly biased: readonly string[];
  /** [head size / 2] Rotary embeddings' angles for one position. */
  readonly frequencies?: readonly number[];
}

const size = z
  .int()
  .min(1)
  .max(2 ** 24);
const only = <const T extends boolean | string>(
  value: T,
): z.ZodOptional<z.ZodNullable<z.ZodLiteral<T>>> => z.literal(value).nullish();

/** The defaults are those of `transformers`. */
const gpt2 = z
  .object({
    vocab_size: size,
    n_positions: size,
    n_embd: size,
    n_layer: size.max(1000),
    n_head: size,
    n_inner: size.nullish(),
    activation_function: z
      .enum(['relu', 'gelu_new', 'gelu_pytorch_tanh', 'gelu_fast'])
      .default('gelu_new'),
    layer_norm_epsilon: z.number().default(1e-5),
    tie_word_embeddings: z.boolean().default(true),
    scale_attn_weights: only(true),
    scale_attn_by_inverse_layer_idx: only(false),
    add_cross_attention: only(false),
  })
  .transform((config): Architecture => ({
    family: 'gpt2',
    vocabulary: config.vocab_size,
    positions: config.n_positions,
    layers: config.n_layer,
    width: config.n_embd,
    innerWidth: config.n_inner ?? 4 * config.n_embd,
    heads: config.n_head,
    keyHeads: config.n_head,
    headSize: config.n_embd / config.n_head,
    epsilon: config.layer_norm_epsilon,
    activation: config.activation_function === 'relu' ? 'relu' : 'gelu',
    tied: config.tie_word_embeddings,
    biased: ['c_attn', 'c_proj', 'c_fc'],
  }));

const ropeType = z.enum(['default', 'linear', 'llama3']).optional();
const rope = z.object({
  rope_type: ropeType,
  type: ropeType,
  rope_theta: z.number().optional(),
  partial_rotary_factor: z.literal(1).optional(),
  factor: z.number().default(1),
  low_freq_factor: z.number().default(1),
  high_freq_factor: z.number().default(4),
  original_max_position_embeddings: size.default(8192),
});

/** θ^(−2i/size). Llama 3 slows the long wavelengths by `factor`, keeps the short, and blends between. */
function frequenciesOf(
  headSize: number,
  theta: number,
  scaling: z.output<typeof rope> | undefined,
): number[] {
  return Array.from({ length: headSize / 2 }, (_, i) => {
    const plain = (scaling?.rope_theta ?? theta) ** ((-2 * i) / headSize);
    const kind = scaling?.rope_type ?? scaling?.type ?? 'default';
    if (!scaling || kind === 'default') return plain;
    const { factor, low_freq_factor: low, high_freq_factor: high } = scaling;
    const turns = (scaling.original_max_position_embeddings * plain) / (2 * Math.PI);
    const kept = kind === 'linear' ? 0 : Math.min(Math.max((turns - low) / (high - low), 0), 1);
    return plain * (kept + (1 - kept) / factor);
  });
}

const llama = z
  .object({
    model_type: z.string(),
    vocab_size: size,
    hidden_size: size,
    intermediate_size: size,
    num_hidden_layers: size.max(1000),
    num_attention_heads: size,
    max_position_embeddings: size.default(2048),
    num_key_value_heads: size.nullish(),
    head_dim: size.max(4096).nullish(),
    rms_norm_eps: z.number().default(1e-6),
    tie_word_embeddings: z.boolean().default(false),
    attention_bias: z.boolean().default(false),
    mlp_bias: z.boolean().default(false),
    rope_theta: z.number().default(10_000),
    // The second is the name from transformers 5 on.
    rope_scaling: rope.nullish(),
    rope_parameters: rope.nullish(),
    hidden_act: only('silu'),
    use_sliding_window: only(false),
  })
  .transform((config): Architecture => {
    const headSize = config.head_dim ?? Math.floor(config.hidden_size / config.num_attention_heads);
    return {
      family: 'llama',
      vocabulary: config.vocab_size,
      positions: config.max_position_embeddings,
      layers: config.num_hidden_layers,
      width: config.hidden_size,
      innerWidth: config.intermediate_size,
      heads: config.num_attention_heads,
      keyHeads: config.num_key_value_heads ?? config.num_attention_heads,
      headSize,
      epsilon: config.rms_norm_eps,
      activation: 'silu',
      tied: config.tie_word_embeddings,
      biased: [
        ...(config.attention_bias || config.model_type === 'qwen2'
          ? ['q_proj', 'k_proj', 'v_proj']
          : []),
        ...(config.attention_bias && config.model_type !== 'qwen2' ? ['o_proj'] : []),
        ...(config.mlp_bias ? ['gate_proj', 'up_proj', 'down_proj'] : []),
      ],
      frequencies: frequenciesOf(
        headSize,
        config.rope_theta,
        config.rope_parameters ?? config.rope_scaling ?? undefined,
      ),
    };
  });

/** By `model_type`, with the start of their classes' names. */
export const MODEL_TYPES = new Map([
  ['gpt2', { schema: gpt2, title: 'GPT2' }],
  ['llama', { schema: llama, title: 'Llama' }],
  ['qwen2', { schema: llama, title: 'Qwen2' }],
]);

/** `path` names the config in an error. */
export function architectureOf(config: JsonObject, path: string): Architecture {
  const type = asString(config.model_type);
  const known = MODEL_TYPES.get(type ?? '');
  if (!known) {
    const found =
      type === undefined ? 'it has no model_type' : `the architecture "${type}" is not supported`;
    throw fileError(path, `${found}. Rollscope trains ${[...MODEL_TYPES.keys()].join(', ')}`);
  }
  if (config.quantization_config)
    throw fileError(path, 'quantised models are not supported. Use the original');
  const parsed = known.schema.safeParse(config);
  if (!parsed.success) {
    const [{ path: key, message }] = parsed.error.issues;
    throw fileError(path, `${key.join('.')} is missing or not supported (${message})`);
  }
  const { heads, keyHeads, headSize } = parsed.data;
  if (!Number.isInteger(headSize) || heads % keyHeads !== 0)
    throw fileError(path, 'its width does not divide into its attention heads');
  return parsed.data;
}
