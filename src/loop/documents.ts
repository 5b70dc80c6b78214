import { codeCell, fenced, table } from "../shared/markdown-text.ts";
import { shorten } from "../shared/text.ts";
import type { Verdict } from "../verify/types.ts";
import type { Plan } from "./deliverables.ts";
import { isGap, isUrgent, type Item } from "./evidence.ts";
import type { LoopState } from "./state.ts";

const DIGEST_ITEMS = 8;
const DIGEST_CHARS = 400;

export const shortId = (commit: string): string => commit.slice(0, 12);

/** Sections without content are left out. */
export function sections(parts: Record<string, string | undefined | false>, level = "##"): string {
  return Object.entries(parts)
    .flatMap(([title, body]) => (body ? [`${level} ${title}\n\n${body}`] : []))
    .join("\n\n");
}

export function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line.replace(/\s+/g, " ")}`).join("\n");
}

export function planDocument(plan: Plan): string {
  const parts = {
    Goal: plan.goal,
    "Acceptance criteria": bullets(plan.criteria.map(({ id, text }) => `${id}: ${text}`)),
    Preserve: bullets(plan.preserve),
    "Out of scope": bullets(plan.outOfScope),
  };
  return sections(parts, "###");
}

export function checksDocument(verdicts: Verdict[]): string {
  return verdicts
    .map(({ name, outcome, reason, output }) => fenced(`${name}: ${outcome}: ${reason}\n${output}`))
    .join("\n\n");
}

export function evidenceDocument(evidence: Item[]): string {
  const list = (status: Item["status"]): string =>
    bullets(evidence.filter((item) => item.status === status).map((item) => describe(item)));
  return sections({ Failing: list("failing"), Unproven: list("unproven"), Verified: list("verified") }, "###");
}

/** What must be dealt with first. Its size is bounded, however long the loop has run. */
export function urgentDigest({ evidence, rolledBack, verified }: LoopState): string {
  const rollback = `The last iteration was rolled back to commit ${shortId(verified.commit)}, because it broke this:`;
  const parts = [rolledBack.length > 0 && `${rollback}\n${digest(rolledBack)}`, digest(evidence.filter(isUrgent))];
  return parts.filter(Boolean).join("\n\n");
}

export function gapDigest({ evidence }: LoopState): string {
  return digest(evidence.filter((item) => isGap(item) && !isUrgent(item)));
}

function digest(items: Item[]): string {
  const lines = items.slice(0, DIGEST_ITEMS).map((item) => describe(item, DIGEST_CHARS));
  const more = items.length - lines.length;
  return bullets(more > 0 ? [...lines, `${more} more are in .loop/evidence.md`] : lines);
}

function describe(item: Item, maxChars = Infinity): string {
  const label =
    item.status === "failing" ? `${item.regression ? "regression" : "failing"}, ${item.severity}` : item.status;
  const earlier = item.failures.filter(({ commit }) => isGap(item) && commit !== item.commit);
  const citations = (maxChars === Infinity ? earlier : earlier.slice(0, 1)).map(
    ({ iteration, commit, evidence }) =>
      ` It failed before, in iteration ${iteration} (commit ${shortId(commit)}): ${shorten(evidence, maxChars)}`,
  );
  const seen = `At commit ${shortId(item.commit)}: ${shorten(item.evidence, maxChars)}`;
  return `${item.id} [${label}] ${JSON.stringify(item.text)}. ${seen}${citations.join("")}`;
}

/** The whole run on one page, with a row for each iteration. */
export function historyDocument({ iterations }: LoopState): string {
  const rows = iterations.map(({ number, goal, candidate, decision, incidents }) => [
    String(number),
    codeCell(goal),
    candidate,
    decision,
    codeCell(incidents.join(" ")),
  ]);
  return `# History\n\n${table(["Iteration", "Goal", "Candidate", "Decision", "Contained"], rows)}\n`;
}
