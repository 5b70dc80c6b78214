import type { Usage } from "../../trajectory/types.ts";
import { definitionOf, writeArguments } from "../content.ts";
import { dataFrame, EVENT_STREAM, pieces, wholeBody } from "../events.ts";
import type { Protocol } from "../types.ts";

export const writeReply: Protocol["writeReply"] = (reply, request) => {
  const head = { id: reply.id, object: "chat.completion", created: 1, model: reply.model };
  const usage = reply.usage && writeUsage(reply.usage);
  const finish = { logprobs: null, finish_reason: reply.finishReason };
  const calls = reply.toolCalls.map(({ id, name, args }) => {
    const custom = definitionOf(request, name).type === "custom";
    const [type, key] = custom ? ["custom", "input"] : ["function", "arguments"];
    return { id, name, type, key, text: writeArguments(args) };
  });

  if (!request.stream) {
    const message = {
      role: "assistant",
      content: reply.text || (calls.length > 0 ? null : ""),
      refusal: null,
      ...(reply.reasoning && { reasoning_content: reply.reasoning }),
      ...(calls.length > 0 && {
        tool_calls: calls.map(({ id, name, type, key, text }) => ({ id, type, [type]: { name, [key]: text } })),
      }),
    };
    return wholeBody({ ...head, choices: [{ index: 0, message, ...finish }], usage });
  }

  const chunk = (rest: object): string => dataFrame({ ...head, object: "chat.completion.chunk", ...rest });
  const deltas = [
    { role: "assistant", content: "" },
    ...pieces(reply.reasoning).map((piece) => ({ reasoning_content: piece })),
    ...pieces(reply.text).map((piece) => ({ content: piece })),
    ...calls.flatMap(({ id, name, type, key, text }, index) => [
      { tool_calls: [{ index, id, type, [type]: { name, [key]: "" } }] },
      ...pieces(text).map((piece) => ({ tool_calls: [{ index, [type]: { [key]: piece } }] })),
    ]),
  ];
  return {
    contentType: EVENT_STREAM,
    frames: [
      ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, logprobs: null, finish_reason: null }] })),
      // Usage rides on the last choice: a chunk with no choices breaks a harness that did not ask for one.
      chunk({ choices: [{ index: 0, delta: {}, ...finish }], usage }),
      "data: [DONE]\n\n",
    ],
  };
};

function writeUsage(usage: Usage): object {
  return {
    prompt_tokens: usage.inputTokens,
    completion_tokens: usage.outputTokens,
    total_tokens: usage.inputTokens + usage.outputTokens,
    prompt_tokens_details: {
      cached_tokens: usage.cacheReadTokens,
      cache_write_tokens: usage.cacheWriteTokens || undefined,
    },
    completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
  };
}
