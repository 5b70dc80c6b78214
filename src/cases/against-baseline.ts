import { checkBaseline } from "../results/baselines/check-baseline.ts";
import { type BaselineEntry, toEntry } from "../results/baselines/entry.ts";
import { readSnapshot, snapshotPath } from "../results/baselines/snapshot-file.ts";
import { caseName } from "../results/case-name.ts";
import { readNamedBaseline } from "../results/named-baselines.ts";
import type { CaseResult } from "../results/types.ts";
import { RetreadError } from "../shared/errors.ts";
import { count } from "../shared/text.ts";
import { type Concluded, relativePath } from "./case-result.ts";
import type { PlannedCase, TestHost } from "./types.ts";

const MOST_LISTED = 20;

/** The entry that a case is compared with. Read it before the case runs: a damaged baseline then costs no tokens. */
export function baselineOf(planned: PlannedCase, { plan, file, ...host }: TestHost): BaselineEntry | undefined {
  const { baseline: name, settings } = plan;
  const entries =
    name === undefined
      ? host.once(`snapshot\0${file}`, () => readSnapshot(file, settings.root))
      : host.once("named", () => {
          const { cases } = readNamedBaseline(settings.root, name);
          return new Map(cases.map((saved) => [caseName(saved), toEntry(saved)]));
        });
  return entries.get(caseName(planned));
}

/** Adds the comparison to a result, and fails a passing case that its baseline objects to. */
export function againstBaseline(concluded: Concluded, before: BaselineEntry | undefined, host: TestHost): Concluded {
  const { baseline, settings } = host.plan;
  const { gate, tolerances } = settings;
  const rules = { gate, baseline, tolerances, mode: settings.mode, update: host.update };
  const { comparison, objection } = checkBaseline(concluded.result, before, rules);
  const result = { ...concluded.result, baseline: comparison };
  if (!objection) return { result, errors: concluded.errors };

  const message = objection === "missing" ? missingMessage(result, host) : differsMessage(result, host);
  return {
    result: { ...result, status: "failed", failureClass: "failed-check", message, flaky: false },
    errors: [new RetreadError("failed-check", message)],
    isObjected: true,
  };
}

function missingMessage(result: CaseResult, host: TestHost): string {
  const path = relativePath(host.plan.settings.root, snapshotPath(host.file));
  return `"${caseName(result)}" has no baseline in ${path}, and none is written in CI.\nWrite it, then commit it: ${host.command} -u`;
}

function differsMessage(result: CaseResult, { plan, file, command }: TestHost): string {
  const { differences, attribution } = result.baseline!;
  const unlisted = differences.length - MOST_LISTED;
  const name = plan.baseline ?? relativePath(plan.settings.root, snapshotPath(file));
  const accept = plan.baseline === undefined ? `${command} -u` : `npx retread baseline-save ${plan.baseline} --force`;
  return [
    `"${caseName(result)}" differs from its baseline (${name}):`,
    ...differences.slice(0, MOST_LISTED).map((line) => `  ${line}`),
    ...(unlisted > 0 ? [`  and ${count(unlisted, "more difference")}`] : []),
    ...(attribution ? [`Cause: ${attribution}.`] : []),
    `If the change is meant, accept it: ${accept}`,
  ].join("\n");
}
