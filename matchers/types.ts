import type { Trajectory } from "../src/trajectory/types.ts";

/** Text to equal, or a regular expression to match. */
export type Name = string | RegExp;

/** An exact count, or a range. */
export type Times = number | { min?: number; max?: number };

export interface AgentOption {
  /** Looks at this agent's calls only. */
  agent?: string;
}

export interface CallToolOptions extends AgentOption {
  /** How many calls must match. Default: at least one. */
  times?: Times;
  /** A pattern for what went back to the model. An object also matches JSON text. */
  result?: unknown;
  status?: "ok" | "error";
}

/** A tool's name, or a call whose `args` and `result` are patterns. */
export type ExpectedCall = Name | { name: Name; args?: unknown; result?: unknown };

/** A tool's name, or a call. One without `args` takes any arguments. */
export type ReferenceCall = string | { name: string; args?: unknown };

/** An earlier run, or a list of calls. The calls of an inner list may come in any order. */
export type Reference = Trajectory | readonly (ReferenceCall | readonly ReferenceCall[])[];

/**
 * How a call's arguments are compared with the reference's: the same keys, at least those keys, at most those keys,
 * not at all, at the given dotted paths only, or by a predicate.
 */
export type ArgsRule =
  | "exact"
  | "superset"
  | "subset"
  | "ignore"
  | readonly string[]
  | { compare(actual: unknown, reference: unknown): boolean }["compare"];

export interface MatchTrajectoryOptions extends AgentOption {
  /**
   * `strict` (the default): the same calls in the same order. `unordered`: the same calls. `subset`: no call beyond
   * the reference's. `superset`: at least the reference's calls.
   */
  mode?: "strict" | "unordered" | "subset" | "superset";
  /** Default `exact`. */
  args?: ArgsRule;
  /** Replaces `args` for the tools that it names. */
  argsByTool?: Record<string, ArgsRule>;
}

export interface Budget {
  steps?: number;
  toolCalls?: number;
  /** Input plus output, over all agents. */
  tokens?: number;
  costUsd?: number;
  /** The recorded model time, with overlapping calls counted once, plus this run's harness time. */
  seconds?: number;
}

export interface MakeRequestOptions {
  method?: string;
  /** A pattern. An object also matches JSON text. */
  body?: unknown;
  status?: number;
  times?: Times;
}

export interface DelegateOptions {
  /** Text that the sub-agent's task contains, or a pattern for it. */
  task?: unknown;
  /** The tool call that started the sub-agent. */
  via?: ExpectedCall;
  times?: Times;
}

export interface KeepHandoffsOptions {
  /** The field that identifies a result in a JSON answer. Default `id`. */
  id?: string;
  /** The field of a result that must survive. Default: all of it. */
  value?: string;
  /** Finds what must survive of an answer in prose, such as `/INV-\d+/`. */
  facts?: RegExp;
  /** The share that must survive, above 0 and up to 1. Default 1. */
  minKept?: number;
  /** Looks at these sub-agents only. */
  from?: Name;
}

/** The matchers for a `Trajectory`. Each throws, also under `.not`, when the trajectory cannot answer. */
export interface AgentMatchers<R> {
  /**
   * The model called a tool. `args` is a pattern: objects match in part, and a regular expression, an asymmetric
   * matcher, a schema or a predicate may stand for any value.
   *
   * @example
   * expect(trajectory).toCallTool("write_file", { path: /\.ts$/ }, { times: 1 });
   */
  toCallTool(name: Name, args?: unknown, options?: CallToolOptions): R;
  /** These calls were made in this order. Others may come between them. */
  toCallToolsInOrder(...names: Name[]): R;
  toCallToolsInOrder(calls: readonly ExpectedCall[], options?: AgentOption): R;
  /** No tool but these was called. An empty list allows none. */
  toOnlyCallTools(...names: Name[]): R;
  toOnlyCallTools(names: readonly Name[], options?: AgentOption): R;
  /** No tool result was an error. The harness must be able to tell: see `isToolError` and `tool()`. */
  toHaveNoToolErrors(options?: AgentOption & { except?: readonly Name[] }): R;
  /**
   * The run's tool calls pair up, one to one, with those of a reference.
   *
   * @example
   * expect(trajectory).toMatchTrajectory(["search", { name: "book", args: { seat: "4A" } }], { mode: "superset" });
   */
  toMatchTrajectory(reference: Reference, mode: MatchTrajectoryOptions["mode"]): R;
  toMatchTrajectory(reference: Reference, options?: MatchTrajectoryOptions): R;
  /** No agent made a call, or a cycle of calls, with the same results more than `maxRepeats` (2) times in a row. */
  toMakeProgress(options?: { maxRepeats?: number; ignoreResults?: boolean }): R;
  /** The final answer contains this text, or matches this pattern. */
  toRespondWith(text: unknown): R;
  /**
   * The final answer is JSON that fits a pattern, a JSON Schema or a Standard Schema. `as` settles whether an object
   * is a pattern or a JSON Schema, and `fenced` accepts JSON in a Markdown code block.
   */
  toRespondWithJson(expected?: unknown, options?: { as?: "value" | "schema"; fenced?: boolean }): R;
  /** The main agent's last reply ended for this reason: one of these, for any provider, or the provider's own word. */
  toFinishWith(reason: "stop" | "tool_calls" | "length" | "content_filter" | (string & {}) | RegExp): R;
  /** The run kept to each of these limits. */
  toStayWithin(budget: Budget): R;
  /** A workspace file at this path or glob was added or changed, and contains this text or matches this pattern. */
  toWriteFile(path: Name, content?: unknown): R;
  /** Every workspace file that was added, changed or deleted matches these globs. An empty list allows no change. */
  toChangeOnly(...globs: string[]): R;
  toChangeOnly(globs: string | readonly string[]): R;
  /** A tool made an HTTP request to this URL or path. `*` stands for any text, and a query matches in part. */
  toMakeRequest(request: MakeRequestOptions & { url: Name }): R;
  toMakeRequest(url: Name, options?: MakeRequestOptions): R;
  /** A sub-agent of this name, or of any name, was started. */
  toDelegateTo(agent?: Name, options?: DelegateOptions): R;
  /** What each sub-agent answered is still in its parent's final answer. */
  toKeepHandoffs(options?: KeepHandoffsOptions): R;
}
