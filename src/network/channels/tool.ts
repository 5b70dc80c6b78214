import * as z from "zod/mini";
import type { Channel } from "../../cassette/channel.ts";
import { noteBodyCredentials } from "../../secrets/credentials.ts";
import { applyEdits } from "../../shared/edits.ts";
import { configError, messageOf } from "../../shared/errors.ts";
import { type Json, type JsonObject, mapStrings } from "../../shared/json.ts";
import { object } from "../../shared/schemas.ts";
import type { Bill } from "../../trajectory/types.ts";
import { withCaller } from "../case-network.ts";
import type { Recorder } from "../recorder/recorder.ts";
import type { Caller } from "../recorder/types.ts";

const replySchema = object({
  value: z.optional(z.custom<Json>()),
  error: z.optional(z.object({ name: z.string(), message: z.string() })),
  /** What the calls inside the tool cost. */
  bills: z.optional(z.array(z.custom<Bill>())),
  /** The run ended before the tool did. */
  unfinished: z.optional(z.literal(true)),
});

type ToolReply = z.output<typeof replySchema>;

/** The tools that are wrapped with `tool(name, fn, { replay: true })`. A request's body is the list of arguments. */
export const toolChannel: Channel<{ name: string; body?: Json }, ToolReply> = {
  name: "tool",
  schema: { request: z.object({ name: z.string() }), reply: replySchema },
  label: ({ name }) => `CALL ${name}`,
  describe: ({ request }) => `the call of the tool ${request.name}`,
  comparedFields: ({ request }) => ({ name: request.name }),
  isRead: () => false,
  hasFailed: ({ error }) => error !== undefined,
  noteSecrets({ request, reply }, secrets) {
    noteBodyCredentials(secrets, [request.body ?? null, reply?.value ?? null]);
  },
  store: ({ reply = { unfinished: true } }, hide) =>
    mapStrings(reply as JsonObject, (text) => applyEdits(text, hide(text))),
  load({ reply: stored }, { expand, rename } = {}) {
    const expanded = mapStrings(stored as ToolReply, expand ?? String);
    const reply = rename ? mapStrings(expanded, (text) => applyEdits(text, rename(text))) : expanded;
    return { reply, isIncomplete: reply.unfinished };
  },
  trace({ exchange, reply }, parts) {
    if (reply?.bills) (parts.otherBills ??= []).push(...reply.bills);
    if (exchange) parts.toolsReplayed = true;
  },
};

/** Calls a replayed tool. The harness gets the result as JSON gives it back, when recording too, so that both runs see the same. */
export async function callTool(
  recorder: Recorder,
  caller: Caller,
  { name, args, run }: { name: string; args: unknown[]; run: () => unknown },
): Promise<unknown> {
  const asJson = <T>(value: unknown, what: string): T => {
    try {
      return JSON.parse(JSON.stringify(value)) as T;
    } catch {
      const error = configError(`The replayed tool ${name} cannot be recorded: its ${what} cannot be written as JSON.`);
      recorder.refuse(caller, error);
      throw error;
    }
  };
  const request = { name, body: asJson<Json>(args, "arguments") };
  const { value, error } = await recorder.dispatch<ToolReply, ToolReply>(
    {
      channel: toolChannel,
      kind: "other",
      request,
      deliver(reply, { onEnd }) {
        onEnd();
        return reply.unfinished ? new Promise(() => undefined) : Promise.resolve(reply);
      },
      async perform({ end, onRead }) {
        const inTool = { bills: caller.inTool?.bills ?? [] };
        const outcome = await outcomeOf(() => withCaller(recorder, { ...caller, inTool }, run));
        // A tool inside another leaves its bills to the outer one.
        const bills = caller.inTool || inTool.bills.length === 0 ? undefined : inTool.bills;
        const reply = asJson<ToolReply>({ ...outcome, bills }, "result");
        end({ reply });
        onRead();
        return reply;
      },
    },
    caller,
  );
  if (error) throw Object.assign(new Error(error.message), { name: error.name });
  // The harness may change what it gets, and the recorded reply must not change with it.
  return structuredClone(value);
}

async function outcomeOf(run: () => unknown): Promise<object> {
  try {
    return { value: await run() };
  } catch (error) {
    return { error: { name: error instanceof Error ? error.name : "Error", message: messageOf(error) } };
  }
}
