import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Spending } from "../executor/types.ts";
import { configError, RetreadError } from "../shared/errors.ts";
import { integer } from "../shared/text.ts";
import { costOfCall } from "../trajectory/prices.ts";
import type { Price, Usage } from "../trajectory/types.ts";
import { totalTokens } from "../trajectory/usage.ts";
import { Ledger } from "./ledger.ts";

export interface SpendingLimits {
  /** A file that all the workers of this run share, and no other run. */
  ledger: string;
  maxConcurrency?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  prices: Record<string, Price>;
}

const POLL_MS = 20;

/** Bounds the live model calls of all of a run's workers. Without a limit there is nothing to keep. */
export function createSpending(limits: SpendingLimits): Spending | undefined {
  const { maxConcurrency, maxTokens, maxCostUsd } = limits;
  if ((maxConcurrency ?? maxTokens ?? maxCostUsd) === undefined) return undefined;
  let ledger: Ledger | undefined;
  return { begin: (signal) => takeTurn((ledger ??= new Ledger(limits.ledger)), limits, signal) };
}

async function takeTurn(ledger: Ledger, limits: SpendingLimits, signal: AbortSignal): ReturnType<Spending["begin"]> {
  const ticket = randomUUID();
  ledger.append({ ticket, pid: process.pid });
  try {
    for (;;) {
      signal.throwIfAborted();
      ledger.refresh();
      checkBudget(ledger, limits);
      if (limits.maxConcurrency === undefined || ledger.hasTurn(ticket, limits.maxConcurrency)) break;
      await sleep(POLL_MS);
    }
  } catch (error) {
    ledger.append({ ticket, tokens: 0, usd: 0 });
    throw error;
  }
  return { end: (model, usage) => ledger.append({ ticket, ...spent(model, usage, limits) }) };
}

function spent(
  model: string,
  usage: Usage | undefined,
  limits: SpendingLimits,
): { tokens: number; usd: number; unknown?: string } {
  if (!usage) {
    const unknown = `"${model}" reported no token counts. For a streamed Chat Completions call, set stream_options.include_usage`;
    return { tokens: 0, usd: 0, unknown: (limits.maxTokens ?? limits.maxCostUsd) === undefined ? undefined : unknown };
  }
  const tokens = totalTokens(usage);
  const usd = limits.maxCostUsd === undefined || tokens === 0 ? 0 : costOfCall(model, usage, limits.prices);
  if (usd !== undefined) return { tokens, usd };
  return { tokens, usd: 0, unknown: `no price is known for "${model}". Add one to \`prices\` in agentEvals()` };
}

function checkBudget(
  { tokens, usd, unknown }: Ledger,
  { maxTokens = Infinity, maxCostUsd = Infinity }: SpendingLimits,
): void {
  if (unknown) throw configError(`The run was stopped, because its budget cannot be kept: ${unknown}.`);
  if (tokens >= maxTokens) throw usedUp(`${integer(tokens)} tokens`, `maxTokens is ${integer(maxTokens)}`);
  if (usd >= maxCostUsd) throw usedUp(`$${usd.toFixed(4)}`, `maxCostUsd is ${maxCostUsd}`);
}

function usedUp(amount: string, limit: string): RetreadError {
  return new RetreadError(
    "inconclusive",
    `The run's budget is used up: it has spent ${amount}, and ${limit}.\nTo go on without paying for the finished cases, repeat the command with --resume (for vitest: RETREAD_RESUME=1).`,
  );
}
