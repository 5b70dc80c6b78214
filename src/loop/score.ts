import { realpathSync } from "node:fs";
import { sep } from "node:path";
import type { AdapterContext } from "../harness/runtime.ts";
import { configError, messageOf } from "../shared/errors.ts";
import { runCompiled } from "../verify/compiled.ts";
import { hiddenSources } from "../verify/hidden-files.ts";
import type { Verdict } from "../verify/types.ts";
import type { Loop } from "./loop.ts";
import type { LoopSettings } from "./settings.ts";

/** Finds missing or exposed hidden files before any token is spent. */
export function checkHiddenFiles({ score, checks }: LoopSettings, { runtime, workspace }: AdapterContext): void {
  for (const check of checks) hiddenSources(check.files ?? [], runtime.caseDir);
  const seen = [workspace, runtime.template ?? workspace].map((folder) => realpathSync(folder) + sep);
  for (const source of typeof score === "object" ? hiddenSources(score.files ?? [], runtime.caseDir) : []) {
    if (!seen.some((folder) => (realpathSync(source) + sep).startsWith(folder))) continue;
    throw configError(
      `The score's hidden files, ${source}, are in the folder that the roles see. Move them out of it.`,
    );
  }
}

/** Scores the artifact as each iteration left it. No role runs after this, and the scores are not stored. */
export async function scoreIterations(loop: Loop): Promise<void> {
  const { score } = loop.settings;
  if (!score) return;
  const { runtime, signal } = loop.context;
  const verdicts = new Map<string, Verdict>();
  const scoreOf = async (tree: string, iteration: number): Promise<number> => {
    if (typeof score === "function") return score({ workspace: loop.candidateFolder(tree), iteration });
    const verdict =
      verdicts.get(tree) ?? (await runCompiled(loop.candidateFolder(tree), score, runtime.caseDir, signal));
    verdicts.set(tree, verdict);
    if (verdict.score === undefined) throw new Error(verdict.reason);
    return verdict.score;
  };
  const iterationScores: (number | null)[] = [];
  let inconclusive: string | undefined;
  for (const { number, tree } of loop.state.iterations) {
    try {
      const value = await scoreOf(tree, number);
      if (typeof value !== "number" || !(value >= 0 && value <= 1)) throw new Error(`${value} is not from 0 to 1.`);
      iterationScores.push(value);
      loop.say(`Score after iteration ${number}: ${Number(value.toFixed(3))}`);
    } catch (error) {
      signal.throwIfAborted();
      iterationScores.push(null);
      const problem = runtime.secrets.redact(`Iteration ${number} could not be scored: ${messageOf(error)}`);
      inconclusive ??= problem;
      loop.say(problem);
    }
  }
  runtime.report({ iterationScores, inconclusive });
}
