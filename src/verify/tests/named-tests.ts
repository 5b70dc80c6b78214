import { count, shorten } from "../../shared/text.ts";
import type { Verdict } from "../types.ts";
import type { NamedTest, TestOutcome, TestReport } from "./report.ts";

/** The tests that decide a benchmark task. */
export interface NamedTests {
  failToPass?: string[];
  passToPass?: string[];
}

type Finding = TestOutcome | "missing";

const SEPARATORS = [" > ", " › ", " ", "::", "."];
const WORDS = { failed: "failed", skipped: "was skipped", missing: "is not in the test runner's report" };
const SHOWN = 5;

/** Passes when each named test passed. `before` is the same command's run on the template. */
export function judgeNamedTests(
  { failToPass = [], passToPass = [] }: NamedTests,
  reports: TestReport[],
  before: TestReport[] | undefined,
): Pick<Verdict, "outcome" | "reason"> & { share: number } {
  const names = [...new Set([...failToPass, ...passToPass])];
  const [now, then] = [finder(reports), finder(before ?? [])];
  const faults = names.flatMap((name) => {
    const finding = now.find(name);
    // A name may stand for several tests, such as the rows of a table, and none of them may go.
    if (finding === "passed")
      return now.amount(name) < then.amount(name) ? `${quoted(name)} stands for fewer tests than in the template` : [];
    return `${quoted(name)} ${WORDS[finding]}`;
  });
  const share = 1 - faults.length / names.length;
  if (faults.length > 0) {
    const list = [...faults.slice(0, SHOWN), ...(faults.length > SHOWN ? [`and ${faults.length - SHOWN} more`] : [])];
    const reason = `${faults.length} of ${count(names.length, "named test")} did not pass: ${list.join("; ")}.`;
    const isUnnamed = ({ tests, passed }: TestReport): boolean =>
      passed > 0 && !tests.some(({ outcome }) => outcome === "passed");
    const isUnreadable =
      reports.some(isUnnamed) &&
      (before?.some(isUnnamed) ?? true) &&
      names.every((name) => now.find(name) !== "failed");
    return isUnreadable
      ? {
          outcome: "inconclusive",
          share,
          reason: `${reason} The runner named no test that passed. Let the command keep NODE_OPTIONS, PYTHONPATH and PYTEST_ADDOPTS, and write no JUnit report of its own.`,
        }
      : { outcome: "fail", share, reason };
  }
  const idle = failToPass.find((name) => then.find(name) === "passed");
  if (idle === undefined) return { outcome: "pass", share, reason: `${count(names.length, "named test")} passed.` };
  const reason = `${quoted(idle)} passes in the template too, so it shows no fix. Move it to \`passToPass\`, or correct the template.`;
  return { outcome: "inconclusive", share, reason };
}

function finder(reports: TestReport[]): { find(name: string): Finding; amount(name: string): number } {
  const outcomes = new Map<string, TestOutcome[]>();
  for (const test of reports.flatMap(({ tests }) => tests)) {
    for (const name of new Set(namesOf(test)))
      (outcomes.get(name) ?? outcomes.set(name, []).get(name)!).push(test.outcome);
  }
  return {
    find: (name) =>
      (["failed", "skipped", "passed"] as const).find((outcome) => outcomes.get(name)?.includes(outcome)) ?? "missing",
    amount: (name) => outcomes.get(name)?.length ?? 0,
  };
}

/** A test's name, alone and after its groups and file, as each runner would join them. */
function namesOf({ file, groups = [], name }: NamedTest): string[] {
  return [name, name.replace(/(?<=^\w+)\[.*\]$/s, "")].flatMap((last) => {
    const parts = [...(file ? [file] : []), ...groups, last];
    const joined = SEPARATORS.flatMap((separator) => parts.map((_, start) => parts.slice(start).join(separator)));
    // Python's groups begin with the folders and module, which pytest's ids write as a path.
    const ids = groups.map((_, index) =>
      [`${groups.slice(0, index + 1).join("/")}.py`, ...groups.slice(index + 1), last].join("::"),
    );
    return [...joined, ...ids, `${last} (${groups.join(".")})`, `${last} (${[...groups, last].join(".")})`];
  });
}

function quoted(name: string): string {
  return JSON.stringify(shorten(name, 200));
}
