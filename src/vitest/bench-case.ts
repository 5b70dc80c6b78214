import type { Check } from "../cases/types.ts";
import type { CaseOptions } from "../cases/schema.ts";
import { configError } from "../shared/errors.ts";

export type Modifier = "only" | "skip" | "concurrent";

type DefineCase = <Result = unknown>(id: string, options: CaseOptions<Result>, check?: Check<Result>) => void;
type Registrar = (id: string, options: CaseOptions, check: Check | undefined, modifier?: Modifier) => void;

let registrar: Registrar | undefined;

/** The runner supplies this, so that the package's entry point loads without Vitest. */
export function setRegistrar(register: Registrar): void {
  registrar = register;
}

function definer(modifier?: Modifier): DefineCase {
  return (id, options, check) => {
    if (!registrar) {
      throw configError(
        "benchCase works only in the project that agentEvals() makes. Name this file *.bench-case.ts, and list " +
          "agentEvals() under test.projects in vitest.config.ts; `npx retread init` does that.",
      );
    }
    registrar(id, options, check as Check | undefined, modifier);
  };
}

/**
 * Defines a case: a task for a harness, and the checks of what it did. The id names its cassette and its baseline
 * entry, and is unique in the project. `.only`, `.skip` and `.concurrent` work as on Vitest's `test`.
 *
 * @example
 * benchCase("fix-sum", { harness: coder, prompt: "Fix sum.ts" }, ({ trajectory }) => {
 *   expect(trajectory).toCallTool("write_file", { path: "sum.ts" });
 * });
 */
export const benchCase: DefineCase & Record<Modifier, DefineCase> = Object.assign(definer(), {
  only: definer("only"),
  skip: definer("skip"),
  concurrent: definer("concurrent"),
});
