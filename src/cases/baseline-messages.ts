import { snapshotPath } from "../results/baselines/snapshot-file.ts";
import { caseName } from "../results/case-name.ts";
import type { CaseResult } from "../results/types.ts";
import { plainLine } from "../shared/plain-text.ts";
import { count } from "../shared/text.ts";
import { relativePath } from "./case-result.ts";
import type { TestFacts } from "./types.ts";

const MOST_LISTED = 20;

export function missingMessage(result: CaseResult, test: TestFacts): string {
  const path = relativePath(test.plan.settings.root, snapshotPath(test.file));
  return `"${caseName(result)}" has no baseline in ${path}, and none is written in CI.\nWrite it, then commit it: ${test.command} -u`;
}

export function differsMessage(result: CaseResult, { plan, file, command }: TestFacts): string {
  const { differences, attribution } = result.baseline!;
  const unlisted = differences.length - MOST_LISTED;
  const name = plan.baseline ?? relativePath(plan.settings.root, snapshotPath(file));
  const accept = plan.baseline === undefined ? `${command} -u` : `npx retread baseline-save ${plan.baseline} --force`;
  return [
    `"${caseName(result)}" differs from its baseline (${name}):`,
    ...differences.slice(0, MOST_LISTED).map((line) => `  ${line}`),
    ...(unlisted > 0 ? [`  and ${count(unlisted, "more difference")}`] : []),
    ...(attribution ? [`Cause: ${plainLine(attribution)}.`] : []),
    `If the change is meant, accept it: ${accept}`,
  ].join("\n");
}
