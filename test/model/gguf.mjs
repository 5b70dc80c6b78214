// Rewrites a Llama model from Hugging Face's files as the one GGUF file that llama.cpp reads. llama.cpp's own converter
// needs PyTorch. The format is described in https://github.com/ggml-org/ggml/blob/master/docs/gguf.md.
const ALIGNMENT = 32;
const VALUE = { u32: 4, i32: 5, f32: 6, bool: 7, text: 8, list: 9 };
const TENSOR = { f32: 0, bf16: 30 };
const NAMES = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

const bytesOf = (Type, value) => Buffer.from(Type.of(value).buffer);
const u64 = (value) => bytesOf(BigUint64Array, BigInt(value));
const write = {
  u32: (value) => bytesOf(Uint32Array, value),
  i32: (value) => bytesOf(Int32Array, value),
  f32: (value) => bytesOf(Float32Array, value),
  bool: (value) => bytesOf(Uint8Array, Number(value)),
  text: (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]),
};
const padded = (bytes) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & (ALIGNMENT - 1))]);

function entry([key, type, value]) {
  const body = Array.isArray(value)
    ? [write.u32(VALUE.list), write.u32(VALUE[type]), u64(value.length), ...value.map(write[type])]
    : [write.u32(VALUE[type]), write[type](value)];
  return Buffer.concat([write.text(key), ...body]);
}

/** llama.cpp rotates neighbouring rows of a head, where Transformers rotates its two halves. */
function interleaved(data, rows, headRows) {
  const size = data.length / rows;
  const source = (row) => row - (row % headRows) + ((row % headRows) >> 1) + (row % 2) * (headRows / 2);
  return Buffer.concat(
    Array.from({ length: rows }, (_, row) => data.subarray(source(row) * size, (source(row) + 1) * size)),
  );
}

function tensorsOf(weights, headRows) {
  const start = 8 + Number(weights.readBigUInt64LE());
  const { __metadata__: _unused, ...header } = JSON.parse(weights.subarray(8, start));
  return Object.entries(header).map(([key, { shape, data_offsets: offsets }]) => {
    const [, layer, part] = /^(?:model\.layers\.(\d+)\.)?(.*)\.weight$/.exec(key);
    const name = `${layer ? `blk.${layer}.` : ""}${NAMES[part]}.weight`;
    const data = weights.subarray(start + offsets[0], start + offsets[1]);
    if (shape.length > 1)
      return {
        name,
        shape,
        type: TENSOR.bf16,
        data: /[qk]_proj/.test(part) ? interleaved(data, shape[0], headRows) : data,
      };
    const widened = Uint32Array.from({ length: shape[0] }, (_, index) => data.readUInt16LE(index * 2) << 16);
    return { name, shape, type: TENSOR.f32, data: Buffer.from(widened.buffer) };
  });
}

export function toGguf({ config, tokenizer, chatTemplate, weights }) {
  const tokens = Object.entries(tokenizer.model.vocab).sort((a, b) => a[1] - b[1]);
  const special = new Set(tokenizer.added_tokens.map(({ id }) => id));
  const metadata = [
    ["general.architecture", "text", "llama"],
    ["llama.block_count", "u32", config.num_hidden_layers],
    ["llama.context_length", "u32", config.max_position_embeddings],
    ["llama.embedding_length", "u32", config.hidden_size],
    ["llama.feed_forward_length", "u32", config.intermediate_size],
    ["llama.attention.head_count", "u32", config.num_attention_heads],
    ["llama.attention.head_count_kv", "u32", config.num_key_value_heads],
    ["llama.attention.layer_norm_rms_epsilon", "f32", config.rms_norm_eps],
    ["llama.rope.freq_base", "f32", config.rope_theta],
    ["tokenizer.ggml.model", "text", "gpt2"],
    ["tokenizer.ggml.pre", "text", "smollm"],
    ["tokenizer.ggml.tokens", "text", tokens.map(([token]) => token)],
    ["tokenizer.ggml.token_type", "i32", tokens.map(([, id]) => (special.has(id) ? 3 : 1))],
    ["tokenizer.ggml.merges", "text", tokenizer.model.merges.map((merge) => [merge].flat().join(" "))],
    ["tokenizer.ggml.bos_token_id", "u32", config.bos_token_id],
    ["tokenizer.ggml.eos_token_id", "u32", config.eos_token_id],
    ["tokenizer.ggml.add_bos_token", "bool", false],
    ["tokenizer.chat_template", "text", chatTemplate],
  ];
  const tensors = tensorsOf(weights, config.hidden_size / config.num_attention_heads);
  const blocks = tensors.map(({ data }) => padded(data));
  let offset = 0;
  const index = tensors.flatMap(({ name, shape, type }, place) => {
    const fields = [
      write.text(name),
      write.u32(shape.length),
      ...shape.toReversed().map(u64),
      write.u32(type),
      u64(offset),
    ];
    offset += blocks[place].length;
    return fields;
  });
  const head = [
    Buffer.from("GGUF"),
    write.u32(3),
    u64(tensors.length),
    u64(metadata.length),
    ...metadata.map(entry),
    ...index,
  ];
  return Buffer.concat([padded(Buffer.concat(head)), ...blocks]);
}
