/**
 * Token counts. Input tokens include cached ones, and output tokens include reasoning.
 *
 * @example
 * const { inputTokens, outputTokens }: Usage = trajectory.usage;
 */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  reasoningTokens: number;
}

/** What decides the cost of a call, beside its model and its token counts. */
export interface Billing {
  /** The origin that the request went to. */
  origin?: string;
  /** The provider that the form of the reply shows, by its id in `@pydantic/genai-prices`. It counts behind a proxy. */
  provider?: string;
  /** When the call was really made, in epoch milliseconds. */
  sentAt?: number;
  /** The cost that the reply states, in US dollars. */
  costUsd?: number;
  /** Such as OpenAI's `flex` or `priority`. */
  serviceTier?: string;
  /** How many of the tokens have a rate of their own. `hourCacheWrite` is cache writes that live for an hour. */
  surcharged?: { hourCacheWrite?: number; audioInput?: number; audioOutput?: number; imageOutput?: number };
  /** The call's tokens in parts that are priced apart, such as an advisor's. A part with no model has the call's. */
  parts?: { model?: string; usage: Usage; surcharged?: Billing["surcharged"] }[];
}

/**
 * A tool call that the model asked for, and its result.
 *
 * @example
 * const failed: ToolCall[] = trajectory.toolCalls.filter(({ status }) => status === "error");
 */
export interface ToolCall {
  id: string;
  name: string;
  /** The parsed arguments, or their text when it is not JSON. */
  args: unknown;
  /** What the harness sent back to the model: usually text. */
  result?: unknown;
  /** `answered` means that a result went back, but nothing says whether it was an error. */
  status: "ok" | "error" | "answered" | "unanswered";
  /** The provider ran this tool itself. */
  builtin?: true;
  /** The harness has no such tool. */
  unknown?: true;
  /** Known for tools wrapped with `tool()`. */
  durationMs?: number;
}

/** A function wrapped with `tool()` that threw, although no tool call of the model shows that. */
export interface InnerToolError {
  name: string;
  message: string;
  /** The name of the `agent()` that it ran in, if any. */
  agent?: string;
}

/**
 * One model reply.
 *
 * @example
 * const last: Step | undefined = trajectory.steps.at(-1);
 */
export interface Step {
  agent: string;
  model: string;
  text: string;
  reasoning: string;
  /** The words with which the model declined, where the provider keeps them apart from its text. */
  refusal?: string;
  toolCalls: ToolCall[];
  usage: Usage;
  /** The provider's own word, such as `stop` or `end_turn`. */
  finishReason: string;
  /** Counts the earlier conversations under the same agent name. Missing in the first. */
  conversation?: number;
  /** The user's text that arrived since this agent's previous step. */
  prompt?: string;
  /** The provider reported no token counts, so `usage` holds zeros that mean "unknown". */
  usageUnknown?: true;
  /** When the call started and how long the model took, as measured when it really ran. */
  timing?: { startMs: number; durationMs: number };
  billing?: Billing;
}

/**
 * One conversation with a model, or all those that the harness gave one name. The first agent of a trajectory is the
 * main one.
 *
 * @example
 * const subAgents: Agent[] = trajectory.agents.filter(({ parent }) => parent !== undefined);
 */
export interface Agent {
  name: string;
  parent?: string;
  /** The parent's tool call that started this agent. */
  spawnedBy?: ToolCall;
  /** A call on the side, such as a title request, and no member of a team. */
  sideCall?: true;
  /** Its parent handed the conversation over, so it answers the user in the main agent's place. */
  tookOver?: true;
}

/**
 * A file that differs from the workspace template.
 *
 * @example
 * const isDeleted = ({ change }: FileChange) => change === "deleted";
 */
export interface FileChange {
  /** Relative to the workspace, with forward slashes. */
  path: string;
  change: "added" | "modified" | "deleted";
}

/**
 * An HTTP request that was not a model call.
 *
 * @example
 * const isPost = ({ method }: HttpCall) => method === "POST";
 */
export interface HttpCall {
  method: string;
  url: string;
  /** Parsed when it is JSON. */
  body: unknown;
  /** Missing when no reply came. */
  status?: number;
}

/**
 * US dollars per million tokens.
 *
 * @example
 * const prices: Record<string, Price> = { "acme-1": { input: 2.5, output: 10 } };
 */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** For a cache that lives for an hour. Default: twice `input`. */
  hourCacheWrite?: number;
}

/** What a provider charges for one call. */
export interface Bill {
  model: string;
  usage?: Usage;
  billing?: Billing;
  /** The provider reported no token counts, or the call was cut off before it had reported them all. */
  isUnknown?: true;
}

/** One message of a conversation with a simulated user. */
export interface Message {
  from: "user" | "agent";
  text: string;
}

export interface UserRecord {
  /** The user's turns, the prompt included, and what the harness told them. */
  messages: Message[];
  /** Who ended the conversation: the user, their limit of turns, or the harness, which stopped asking. */
  ended: "done" | "maxTurns" | "harness";
}

/** What was observed of a run. An optional member that is missing could not be observed. */
export interface TrajectoryParts {
  /** What the harness returned. Without it, the main agent's last text. */
  finalResponse?: string;
  steps: Step[];
  agents?: Agent[];
  /** The conversation with the case's simulated user, whose own calls are in no other member. */
  user?: UserRecord;
  /** Failures of tools that the harness ran for its own ends, such as inside another tool. */
  innerToolErrors?: InnerToolError[];
  /** Empty for a log. */
  workspace?: string;
  files?: FileChange[];
  /** The workspace files that `files` leaves out, as patterns of the `ignore` option. */
  ignoredFiles?: string[];
  requests?: HttpCall[];
  /** A recording answered for a tool, so `requests` lacks any that the tool would have made. */
  toolsReplayed?: true;
  /** The billed calls that are no steps: embeddings, images, audio, compaction, and the calls inside replayed tools. */
  otherBills?: Bill[];
  /** A script answered, so its steps took no model time. */
  scripted?: boolean;
  /** Time that the run spent outside live model calls. */
  harnessMs?: number;
  /** Model calls in a protocol that Retread cannot read, as `POST /path`. `steps` is then incomplete. */
  unreadable?: string[];
  /** For a trace with such calls: why their messages are not known. */
  gap?: string;
  /** In `ablate`: the first step, counted from 1, whose request differed. Tokens and cost are unknown from there. */
  offPolicyFrom?: number;
  /** Prices by model name, from the configuration. */
  prices?: Record<string, Price>;
  /** In a log: what the user said after an agent's last step. */
  unansweredPrompts?: { agent: string; prompt: string }[];
  /** What a reader should know, such as a log's torn last line. */
  notes?: string[];
}

/** Figures for some steps of a run. One that is missing is not known, or has nothing to measure. */
export interface StepMetrics {
  steps: number;
  toolCalls: number;
  /** Missing while any call has the status `answered`. */
  toolErrors?: number;
  /** Input plus output. */
  tokens?: number;
  costUsd?: number;
  /** The sum of the model calls' durations, as measured when they really ran. */
  modelMs?: number;
  /** The share of calls that repeated an earlier call and got the same result. */
  redundantShare?: number;
  /** The share of errors after which the same agent called the same tool with success. */
  recoveredShare?: number;
}

export interface Metrics extends StepMetrics {
  harnessMs?: number;
  /** The most sub-agents that one agent started. */
  fanOut: number;
  /** The levels of sub-agents below the main agent. */
  depth: number;
  /** `modelMs` over the time during which any model call was running: 1 when no calls overlap. */
  parallelSpeedUp?: number;
  agents: (StepMetrics & { name: string; fanOut: number; depth: number })[];
}

/**
 * What an agent did in one run.
 *
 * @example
 * const toolNames = ({ toolCalls }: Trajectory) => toolCalls.map(({ name }) => name);
 */
export interface Trajectory extends TrajectoryParts {
  finalResponse: string;
  /** Why the main agent's last step ended. */
  finishReason: string;
  agents: Agent[];
  toolCalls: ToolCall[];
  usage: Usage;
  workspace: string;
  /** Worked out when first read. */
  readonly metrics: Metrics;
}
