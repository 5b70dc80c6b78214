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
}
