import type { RequestHandler } from "msw";
import type { MatchRules } from "../../cassette/rules.ts";
import type { Cassette } from "../../cassette/types.ts";
import type { RetreadError } from "../../shared/errors.ts";
import type { Usage } from "../../trajectory/types.ts";
import type { StandInModel } from "./stand-in.ts";

/** A choice for model calls, and one for all other traffic and replayed tools. */
export interface PerKind {
  model: boolean;
  world: boolean;
}

/** Where one run's traffic goes. */
export interface SessionPlan {
  cassette: Cassette | undefined;
  /** What the cassette answers. */
  replays: PerKind;
  /** What really goes out when the cassette has no answer. */
  goesLive: PerKind;
  /** `learn`: ids and times may differ, as in the check replay. `ablate`: the nearest recording is served. */
  onMismatch?: "learn" | "ablate";
  /** Answers model calls in place of the provider. A script also answers judges, and a log does not. */
  model?: StandInModel & { answersJudges: boolean };
  /** Whether connections that cannot be recorded may be opened to any host. */
  connectsAnywhere: boolean;
  /** Given in place of a divergence when there is no cassette to diverge from. */
  noCassette?: RetreadError;
  rules: MatchRules;
  handlers: RequestHandler[];
  allowHosts: string[];
  ignoreHosts: string[];
  spending?: Spending;
}

/** Bounds what live model calls may spend. */
export interface Spending {
  /** Resolves when a live model call may start. Rejects with a `RetreadError` once the budget is used up. */
  begin(signal: AbortSignal): Promise<{ end(model: string, usage: Usage | undefined): void }>;
}

/** Who is making a request. */
export interface Caller {
  agent?: string;
  judge?: true;
  /** Inside a replayed tool, whose result is recorded and whose own traffic is not. */
  inTool?: true;
}
