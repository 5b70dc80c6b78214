/** What a harness or a case declares about its traffic. */
export interface MatchRules {
  /** Text that may differ from run to run. A string is the source of a regular expression. A named group is an id. */
  volatile?: (RegExp | string)[];
  /** Body fields that are neither stored nor compared, as dotted paths in which `*` stands for any key or index. */
  dropFields?: string[];
  /**
   * Side calls, such as a title request, that a run may make or leave out. Each pattern is tried on the request's
   * `METHOD /path` and on its body.
   */
  optionalCalls?: (RegExp | string)[];
  /** Reply headers to store, in addition to those that describe the body, a redirect, paging or a retry. */
  keepHeaders?: string[];
}
