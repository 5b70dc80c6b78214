import { performance } from "node:perf_hooks";
import type { AnyHarness, ToolWrapper } from "../harness/types.ts";
import { withNetwork } from "../network/context.ts";
import type { Caller } from "../network/session/plan.ts";
import type { Session } from "../network/session/session.ts";
import { configError, messageOf, RetreadError } from "../shared/errors.ts";
import { canonicalJson, type Json } from "../shared/json.ts";
import type { ToolCall } from "../trajectory/types.ts";

type Tool = (...args: unknown[]) => unknown;

interface ToolRun {
  name: string;
  args: unknown;
  failed: boolean;
  durationMs?: number;
}

/** What a replayed tool's exchange holds. */
interface Outcome {
  value?: Json;
  error?: { name: string; message: string };
}

/** What a harness itself says of its tools, which the wire may not show. */
export class Tools {
  readonly outcomes = new Map<string, boolean>();
  readonly #runs: ToolRun[] = [];
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  wrapper(caller: () => Caller): ToolWrapper {
    return ((name: string, fn: Tool, options?: { replay?: boolean }) =>
      this.#timed(name, options?.replay ? (...args) => this.#replayed(name, fn, args, caller()) : fn)) as ToolWrapper;
  }

  /** Settles the status of each call that the wire left open, and adds the timings. */
  settle(calls: ToolCall[], harness: AnyHarness | undefined): void {
    const own = calls.filter(({ builtin }) => !builtin);
    const runOf = this.#runs.length > 0 ? this.#pair(own) : undefined;
    for (const call of own) {
      const run = runOf?.get(call);
      const isAnswered = call.status !== "unanswered";
      if (run?.durationMs !== undefined) call.durationMs = run.durationMs;
      // Some harnesses load tools that their requests never declare.
      if (isAnswered && harness?.isUnknownTool) call.unknown = harness.isUnknownTool(call.result) || undefined;
      const judged = call.status === "answered" ? harness?.isToolError?.(call.result, call) : undefined;
      const ran = run?.durationMs === undefined ? undefined : run.failed;
      const failed = this.outcomes.get(call.id) ?? (ran || (judged ?? ran));
      if (failed !== undefined && call.status !== "error" && (isAnswered || failed))
        call.status = failed ? "error" : "ok";
    }
  }

  /** Pairs by name and arguments where those agree, and then by name in order. */
  #pair(calls: ToolCall[]): Map<ToolCall, ToolRun> {
    const runOf = new Map<ToolCall, ToolRun>();
    const left = new Set(this.#runs);
    for (const keyOf of [
      ({ name, args }: ToolCall | ToolRun) => `${name} ${jsonOf(args, canonicalJson)}`,
      ({ name }: ToolCall | ToolRun) => name,
    ]) {
      const queues = new Map<string, ToolRun[]>();
      for (const run of [...left].reverse())
        queues
          .set(keyOf(run), queues.get(keyOf(run)) ?? [])
          .get(keyOf(run))!
          .push(run);
      for (const call of calls) {
        const run = runOf.has(call) ? undefined : queues.get(keyOf(call))?.pop();
        if (run && left.delete(run)) runOf.set(call, run);
      }
    }
    return runOf;
  }

  #timed(name: string, fn: Tool): Tool {
    return (...args) => {
      const run: ToolRun = { name, args: args[0], failed: false };
      const start = performance.now();
      const end = (failed: boolean): void => void Object.assign(run, { failed, durationMs: performance.now() - start });
      const fail = (error: unknown): never => {
        end(true);
        throw error;
      };
      this.#runs.push(run);
      try {
        const result = fn(...args);
        if (result instanceof Promise) return result.then((value: unknown) => (end(false), value), fail);
        end(false);
        return result;
      } catch (error) {
        return fail(error);
      }
    };
  }

  /** The harness gets the result as JSON gives it back, when recording too, so that both runs see the same. */
  async #replayed(name: string, fn: Tool, args: unknown[], caller: Caller): Promise<unknown> {
    const session = this.#session;
    const asJson = (value: unknown, what: string): string => {
      const text = jsonOf(value, JSON.stringify);
      if (text === undefined)
        throw configError(`The replayed tool ${name} cannot be recorded: its ${what} cannot be written as JSON.`);
      return text;
    };
    let text: string;
    try {
      const call = session.begin(
        { kind: "tool", request: { method: "CALL", url: name, body: JSON.parse(asJson(args, "arguments")) as Json } },
        caller,
      );
      const replayed = session.replay(call);
      if (replayed) text = await (await replayed).text();
      else {
        const network = session.networkFor({ ...caller, inTool: true });
        const outcome = await (async () => ({ value: await withNetwork(network, () => fn(...args)) }))().catch(
          (error: unknown) => ({
            error: { name: error instanceof Error ? error.name : "Error", message: messageOf(error) },
          }),
        );
        text = asJson(outcome, "result");
        Object.assign(call, {
          source: "live",
          endedAt: session.tick(),
          reply: { status: 200, headers: {}, frames: [text] },
        });
      }
    } catch (error) {
      if (error instanceof RetreadError) session.refuse(caller, error);
      throw error;
    }
    const { value, error } = JSON.parse(text) as Outcome;
    if (error) throw Object.assign(new Error(error.message), { name: error.name });
    return value;
  }
}

function jsonOf(value: unknown, write: (value: unknown) => string): string | undefined {
  try {
    return write(value);
  } catch {
    return undefined;
  }
}
