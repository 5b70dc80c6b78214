import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTrajectory } from "../../src/logs/index.ts";
import { tempFolder } from "../support/project.ts";

export const jsonl = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
export const text = (value) => [{ type: "text", text: value }];

/** Writes files to a new folder, and returns the path of the first. A list is JSON Lines unless the name ends in .json. */
export function save(files) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      isRaw ? content : name.endsWith(".json") ? JSON.stringify(content, null, 2) : jsonl(content),
    );
  }
  return join(folder, Object.keys(files)[0]);
}

export const read = (files) => readTrajectory(save(files), Object.keys(files)[0]);
export const calls = (trajectory) =>
  trajectory.toolCalls.map(({ name, args, result, status }) => [name, args, result, status]);
export const usage = (inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, reasoningTokens = 0) => ({
  inputTokens,
  outputTokens,
  cacheReadTokens,
  cacheWriteTokens,
  reasoningTokens,
});

/** Builders of dsh events, in the shapes of one format version. */
export function dsh(version = 0) {
  const spent = { inputTokens: 60, cacheReadTokens: 40, outputTokens: 7, reasoningTokens: 2 };
  const event = (type, data, more = {}) => ({ type, data, ...more });
  const stream = (chunks, type, data) =>
    version < 2
      ? [...chunks.map((chunk) => event("assistant/chunk", { chunk })), ...(data ? [event(type, data)] : [])]
      : [event(type, { ...data, stream: chunks.map((chunk) => ({ type: "chunk", chunk })) })];
  const chunks = (kind) => [
    { type: "usage", usage: spent },
    { type: "finish", reason: { kind } },
  ];
  return {
    event,
    user: (said, kind = "user") => event("user/message", { role: "user", content: text(said), source: { kind } }),
    reply: (said, ...toolCalls) => [
      ...(version < 2 ? [event("text-chunks", { texts: ["a", "b", "c"], dt: [0, 0] })] : []),
      ...stream(chunks(toolCalls.length > 0 ? "tool-calls" : "stop"), "assistant/message", {
        usage: spent,
        message: {
          source: { kind: "model", model: "deepseek-v4-flash" },
          content: [
            { type: "reasoning", text: "Hm." },
            ...text(said),
            ...toolCalls.map(([id, name, args]) => ({ type: "tool-call", id, name, arguments: JSON.stringify(args) })),
          ],
        },
      }),
      ...toolCalls.map(([callId, name, args]) => event("tool/call", { callId, name, arguments: JSON.stringify(args) })),
    ],
    failedAttempt: () => [...stream(chunks("error"), "assistant/attempt"), event("llm/retry", {})],
    result(toolCallId, output, isError = false) {
      const result = { toolCallId, content: text(output), isError };
      const message =
        version < 4 ? { role: "user", content: [{ type: "tool-result", ...result }] } : { role: "tool", ...result };
      return event("tool/result", { message }, { surfaceOp: "append" });
    },
    /** A header and its events, numbered as dsh numbers them. */
    session(header, ...events) {
      let seq = 0;
      const numbered = events.flat().map((row) => {
        const place = row.data.texts ? { seq0: seq } : { seq };
        seq += row.data.texts?.length ?? 1;
        return { ...row, ...place };
      });
      return [{ type: "session", version, id: "root", createdAt: 1, cwd: "/old/work", ...header }, ...numbered];
    },
  };
}

const BLOCK_BYTES = 128 * 1024;

/** A zstd frame of uncompressed blocks, with a checksum field and no stated size, as dsh's frames have. */
export function zstdFrame(content) {
  const bytes = Buffer.from(content);
  const blocks = [];
  for (let start = 0; start === 0 || start < bytes.length; start += BLOCK_BYTES) {
    const [head, data] = [Buffer.alloc(3), bytes.subarray(start, start + BLOCK_BYTES)];
    head.writeUIntLE((data.length << 3) | Number(start + BLOCK_BYTES >= bytes.length), 0, 3);
    blocks.push(head, data);
  }
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x04, 0x38]), ...blocks, Buffer.alloc(4)]);
}

export const chat = {
  user: (content) => ({ role: "user", content }),
  reply: (content, ...toolCalls) => ({
    role: "assistant",
    content,
    tool_calls: toolCalls.map(([id, name, args]) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    })),
  }),
  result: (id, content) => ({ role: "tool", tool_call_id: id, content }),
};

/** A zstd frame that stands for `bytes` spaces, in blocks of four bytes that each repeat one 131,072 times. */
export function zstdSpaces(bytes) {
  const blocks = Buffer.alloc((bytes / 2 ** 17) * 4, "02001020", "hex");
  blocks[blocks.length - 4] |= 1;
  return Buffer.concat([Buffer.from("28b52ffd0038", "hex"), blocks]);
}
