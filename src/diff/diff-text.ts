import { codeBlock, codeSpan } from "../shared/markdown-text.ts";
import { plainLine } from "../shared/plain-text.ts";
import { count, integer } from "../shared/text.ts";
import type { CassetteDiff } from "./diff-cassettes.ts";
import type { FindingKind } from "./findings.ts";

type Change = CassetteDiff["changes"][number];

interface Section {
  title: string;
  changes: Change[];
}

const MOST_CHANGES = 10;
const MOST_REWORDINGS = 3;
const MOST_CASES = 5;

/** The words for each kind of change, in the order in which they are shown. They hold no text of a cassette's. */
const TITLES: Record<FindingKind, (facts: { cases: number; share: string; changes: Change[] }) => string> = {
  models: ({ share }) => `another model in ${share}`,
  settings: ({ share }) => `settings changed in ${share}`,
  prompts: ({ changes }) => {
    const sentences = changes.reduce((total, change) => total + change.sentences!, 0);
    return `prompt: ${sentences === 0 ? "white space" : sentences === 1 ? "one sentence" : count(sentences, "sentence")}`;
  },
  tools: ({ changes }) => `tool definitions: ${count(changes.length, "change")}`,
  userMessages: ({ share }) => `the user's messages changed in ${share}`,
  toolCalls: ({ share }) => `tool calls changed in ${share}`,
  toolResults: ({ share }) => `tool results changed in ${share}`,
  otherCalls: ({ share }) => `other calls changed in ${share}`,
  answers: ({ cases }) => `${count(cases, "answer")} reworded`,
  verdicts: ({ share }) => `a judge's reply changed in ${share}`,
  added: ({ cases }) => `recordings added for ${count(cases, "case")}`,
  removed: ({ cases }) => `recordings removed for ${count(cases, "case")}`,
  rest: ({ cases }) => `${count(cases, "case")} with the same prompts, calls and answers in a changed file`,
};

function sectionsOf(diff: CassetteDiff): Section[] {
  return Object.entries(TITLES).flatMap(([kind, title]) => {
    const changes = diff.changes
      .filter((change) => change.kind === kind)
      .sort((a, b) => b.cases.length - a.cases.length);
    const cases = new Set(changes.flatMap((change) => change.cases)).size;
    const share = `${integer(cases)} of ${count(diff.cases, "case")}`;
    return cases === 0 ? [] : { title: title({ cases, share, changes }), changes };
  });
}

/** Such as "prompt: one sentence; tool calls changed in 2 of 32 cases; 30 answers reworded". */
export function headline(diff: CassetteDiff): string {
  const { length } = diff.unreadable;
  const accepted =
    diff.accepted.length > 0 ? [`${count(diff.accepted.length, "change")} accepted with no new recording`] : [];
  const unread = length > 0 ? [`${count(length, "cassette")} could not be read`] : [];
  return [...sectionsOf(diff).map(({ title }) => title), ...accepted, ...unread].join("; ") || "no cassette changed";
}

/** A section's paragraphs, with `name` applied to each case's id and `block` to each diff. */
function paragraphsOf({ changes }: Section, name: (id: string) => string, block: (diff: string) => string): string[] {
  const most = changes[0]!.kind === "answers" ? MOST_REWORDINGS : MOST_CHANGES;
  const listed = (ids: string[]): string =>
    ids.slice(0, MOST_CASES).map(name).join(", ") +
    (ids.length > MOST_CASES ? ` and ${integer(ids.length - MOST_CASES)} more` : "");
  const rest = [...new Set(changes.slice(most).flatMap(({ cases }) => cases))];
  return [
    ...changes
      .slice(0, most)
      .flatMap(({ cases, diff }) => [`In ${listed(cases)}${diff ? ":" : "."}`, ...(diff ? [block(diff)] : [])]),
    ...(rest.length > 0 ? [`Also in ${listed(rest)}.`] : []),
  ];
}

export function diffText(diff: CassetteDiff): string {
  const indent = (text: string): string => text.replace(/^/gm, "  ");
  const sections = sectionsOf(diff).map(
    (section) => `${section.title}\n${indent(paragraphsOf(section, plainLine, indent).join("\n"))}`,
  );
  const accepted = diff.accepted.map((path) => `Accepted: ${plainLine(path)}`);
  return [`Since ${plainLine(diff.ref)}: ${headline(diff)}.`, ...sections, ...accepted, ...diff.unreadable].join(
    "\n\n",
  );
}

export function diffMarkdown(diff: CassetteDiff): string {
  return [
    `### Cassettes since ${codeSpan(diff.ref)}`,
    `**${headline(diff)}**`,
    ...sectionsOf(diff).flatMap((section) => [`#### ${section.title}`, ...paragraphsOf(section, codeSpan, codeBlock)]),
    ...diff.accepted.map((path) => `Accepted: ${codeSpan(path)}`),
    ...diff.unreadable.map(codeBlock),
  ].join("\n\n");
}
