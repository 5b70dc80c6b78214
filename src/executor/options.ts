import type { RequestHandler } from "msw";
import type { MatchRules } from "../cassette/rules.ts";
import type { AnyHarness } from "../harness/types.ts";
import type { Script } from "../protocols/script.ts";

/** What one run of a harness takes. Paths are relative to the case file. */
export interface RunOptions extends MatchRules {
  /** May be left out when `replay.log` is given: the checks then run on the log itself. */
  harness?: AnyHarness;
  prompt?: string | string[];
  input?: unknown;
  /** Default 600 in paid modes and 120 otherwise. */
  timeoutSec?: number;
  workspaceTemplate?: string;
  handlers?: RequestHandler[];
  script?: Script;
  replay?: { log: string };
  allowHosts?: string[];
  ignoreHosts?: string[];
  ignore?: string[];
  checkReplay?: boolean;
  /** Lets the model call tools that the harness does not have: all of them, or those named. */
  allowUnknownTools?: boolean | string[];
  /** Records provider errors as they are, for a case about how the harness deals with them. */
  allowProviderErrors?: boolean;
}
