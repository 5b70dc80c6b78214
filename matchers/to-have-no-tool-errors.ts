import * as z from "zod/mini";
import { strictObject } from "../src/shared/schemas.ts";
import { count } from "../src/shared/text.ts";
import { isError, isUnsettled } from "../src/trajectory/metrics.ts";
import { type AgentOption, agentOption, nameOrRegExp } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, showCallAndResult } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps, unsettledCalls } from "./support/unknowns.ts";
import { anyOf } from "./support/pattern.ts";
import { section, show } from "./support/show.ts";

const optionsSchema = strictObject({
  /** Tools that may fail. */
  except: z.optional(z.readonly(z.array(nameOrRegExp))),
  ...agentOption.shape,
});

export interface NoToolErrorsOptions extends AgentOption, z.input<typeof optionsSchema> {}

/** No tool result was an error. The harness must be able to tell: see `isToolError` and `tool()`. */
export const toHaveNoToolErrors = defineMatcher("toHaveNoToolErrors", {
  parameters: { options: z.optional(optionsSchema) },
  check(trajectory, options: NoToolErrorsOptions = {}) {
    const { except, agent } = options;
    const excused = anyOf(except ?? []);

    const calls = callsOf(trajectory, agent).filter((call) => !excused(call.name));
    const errors = calls.filter(isError);
    const pass = errors.length === 0;
    return {
      pass,
      claim: `run without tool errors${except ? ` outside ${show(except)}` : ""}${byAgent(agent)}`,
      inconclusive:
        absentAgent(trajectory, agent) ||
        (pass && (unsettledCalls(calls.filter(isUnsettled)) || unreadSteps(trajectory))),
      evidence: () =>
        pass ? listCalls(calls) : section(`${count(errors.length, "call")} failed`, errors, showCallAndResult),
    };
  },
});
