import { diffArrays, diffWordsWithSpace } from "diff";
import type { VNode } from "preact";
import type { Behaviour, Divergence } from "../../../executor/types.ts";
import { canonicalJson } from "../../../shared/json.ts";
import { count } from "../../../shared/text.ts";
import { Card, Fold } from "../parts.tsx";

/** Past this many edits, marking each one is slow and helps nobody. */
const LIMIT = { maxEditLength: 1_000 };
const WHITESPACE: Record<string, string> = { " ": "·", "\t": "→", "\r": "␍", "\n": "↵\n" };

function visible(change: string): string {
  return change.trim() === "" ? change.replace(/\s/g, (space) => WHITESPACE[space] ?? "·") : change;
}

/** Two texts in adjacent cells, with the words that differ marked. A side that is missing stays empty. */
function Pair({ before, after }: { before?: string; after?: string }): VNode {
  if (before === after) {
    return (
      <div class="pair same">
        <pre>{before}</pre>
        <pre>{after}</pre>
      </div>
    );
  }
  const parts = before && after ? diffWordsWithSpace(before, after, LIMIT) : undefined;
  return (
    <div class="pair">
      <pre class={before === undefined ? "absent" : "bad"}>
        {parts?.map((part) => (part.removed ? <del>{visible(part.value)}</del> : !part.added && part.value)) ?? before}
      </pre>
      <pre class={after === undefined ? "absent" : "good"}>
        {parts?.map((part) => (part.added ? <ins>{visible(part.value)}</ins> : !part.removed && part.value)) ?? after}
      </pre>
    </div>
  );
}

function Heads({ titles }: { titles: [string, string] }): VNode {
  return (
    <div class="pair heads">
      <h3>{titles[0]}</h3>
      <h3>{titles[1]}</h3>
    </div>
  );
}

export function DivergenceCard({ divergence }: { divergence: Divergence }): VNode {
  return (
    <Card title={`Divergence at step ${divergence.step}`} note={<code>{divergence.field}</code>}>
      <div class="sides">
        <Heads titles={["Recorded request", "This run's request"]} />
        <Pair before={divergence.recorded} after={divergence.current} />
      </div>
    </Card>
  );
}

function lines({ toolCalls, finalResponse, files }: Behaviour, withAgents: boolean): string[] {
  return [
    ...toolCalls.map(
      ({ agent, name, args, status }) => `${withAgents ? `${agent}: ` : ""}${name} ${canonicalJson(args)} → ${status}`,
    ),
    `Final answer: ${finalResponse}`,
    ...Object.entries(files).map(([path, digest]) => `File ${path}: ${digest}`),
  ];
}

function Unchanged({ texts }: { texts: string[] }): VNode {
  const pairs = texts.map((text) => <Pair before={text} after={text} />);
  if (texts.length <= 6) return <>{pairs}</>;
  return (
    <>
      {pairs.slice(0, 2)}
      <Fold summary={count(texts.length - 4, "unchanged row")}>{pairs.slice(2, -2)}</Fold>
      {pairs.slice(-2)}
    </>
  );
}

/** The baseline's tool calls, answer and files, lined up with this run's. */
export function Alignment({ before, after }: { before: Behaviour; after: Behaviour }): VNode {
  const withAgents = new Set([...before.toolCalls, ...after.toolCalls].map((call) => call.agent)).size > 1;
  const [old, current] = [lines(before, withAgents), lines(after, withAgents)];
  const runs = diffArrays(old, current, LIMIT) ?? [
    { value: old, removed: true, added: false },
    { value: current, removed: false, added: true },
  ];
  return (
    <div class="sides">
      <Heads titles={["Baseline", "This run"]} />
      {runs.map((run, index) => {
        if (!run.added && !run.removed) return <Unchanged texts={run.value} />;
        if (run.added) return runs[index - 1]?.removed ? null : run.value.map((text) => <Pair after={text} />);
        const added = runs[index + 1]?.added ? (runs[index + 1]?.value ?? []) : [];
        return Array.from({ length: Math.max(run.value.length, added.length) }, (_, row) => (
          <Pair before={run.value[row]} after={added[row]} />
        ));
      })}
    </div>
  );
}
