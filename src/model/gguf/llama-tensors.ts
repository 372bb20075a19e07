import type { LlamaConfig } from './description';
import { F32, Q4_K, Q8_0, type TensorType } from './quantize';
import type { StoredTensor } from './safetensors';
import { notConvertible } from './unsupported';

export interface PlannedTensor extends StoredTensor {
  name: string;
  type: TensorType;
  /** For Q and K: the rows in one head, whose two halves llama.cpp wants interleaved. */
  headRows?: number;
}

/** Names each stored tensor as llama.cpp does, and chooses its precision. */
export function planTensors(
  config: LlamaConfig,
  stored: Map<string, StoredTensor>,
): PlannedTensor[] {
  const { hidden_size: width, intermediate_size: inner } = config;
  const headRows = width / config.num_attention_heads;
  if (headRows % 2 !== 0) throw notConvertible('its attention heads have an untested size');
  const keyRows = headRows * config.num_key_value_heads;

  const plan = (source: string, name: string, shape: number[]): PlannedTensor => {
    const tensor = stored.get(`model.${source}.weight`);
    if (tensor?.shape.join() !== shape.join()) {
      throw notConvertible(`its tensor ${source} is missing or does not match config.json`);
    }
    return { ...tensor, name: `${name}.weight`, type: typeFor(shape) };
  };

  const tensors = [
    // It is the output layer too, where rounding changes the chosen token most directly.
    { ...plan('embed_tokens', 'token_embd', [config.vocab_size, width]), type: Q8_0 },
    plan('norm', 'output_norm', [width]),
  ];
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const inLayer = (source: string, name: string, shape: number[]): PlannedTensor =>
      plan(`layers.${layer}.${source}`, `blk.${layer}.${name}`, shape);
    tensors.push(
      inLayer('input_layernorm', 'attn_norm', [width]),
      { ...inLayer('self_attn.q_proj', 'attn_q', [width, width]), headRows },
      { ...inLayer('self_attn.k_proj', 'attn_k', [keyRows, width]), headRows },
      { ...inLayer('self_attn.v_proj', 'attn_v', [keyRows, width]), type: Q8_0 },
      inLayer('self_attn.o_proj', 'attn_output', [width, width]),
      inLayer('post_attention_layernorm', 'ffn_norm', [width]),
      inLayer('mlp.gate_proj', 'ffn_gate', [inner, width]),
      inLayer('mlp.up_proj', 'ffn_up', [inner, width]),
      inLayer('mlp.down_proj', 'ffn_down', [width, inner]),
    );
  }
  if (tensors.length !== stored.size) throw notConvertible('it has tensors of an untested kind');
  return tensors;
}

/**
 * A few down projections hold outsize weights, which rounding to 4 bits hurts most. The quarter
 * with the largest ones stays at 8 bits.
 */
export function spareOutliers(
  tensors: PlannedTensor[],
  largestWeight: (tensor: PlannedTensor) => number,
): PlannedTensor[] {
  const downs = tensors.filter(({ name }) => name.includes('.ffn_down.'));
  const spared = downs
    .map((tensor) => ({ tensor, largest: largestWeight(tensor) }))
    .sort((a, b) => b.largest - a.largest)
    .slice(0, Math.ceil(downs.length / 4))
    .map(({ tensor }) => tensor);
  return tensors.map((tensor) => (spared.includes(tensor) ? { ...tensor, type: Q8_0 } : tensor));
}

function typeFor([, columns]: number[]): TensorType {
  if (columns === undefined) return F32;
  return columns % Q4_K.blockValues === 0 ? Q4_K : Q8_0;
}
