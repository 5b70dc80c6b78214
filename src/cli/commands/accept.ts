import { relative } from "node:path";
import { acceptancesDir, writeAcceptance } from "../../cassette/changes/acceptances.ts";
import { ACCEPTED, type Change } from "../../cassette/changes/types.ts";
import { runError } from "../../report/format.ts";
import { changesOfRun, listedChange } from "../../results/changes.ts";
import type { Summary } from "../../results/types.ts";
import { configError } from "../../shared/errors.ts";
import { count } from "../../shared/text.ts";
import type { ProjectOptions } from "../../vitest/node-api.ts";
import { print } from "../output.ts";
import { replayQuietly } from "../replay-quietly.ts";

interface Flags extends ProjectOptions {
  id?: string[];
  tag?: string[];
  json?: boolean;
}

type Listed = Summary["changes"][number];

export async function run(ids: string[], { id, tag, json, ...project }: Flags): Promise<number> {
  const { report, settings } = await replayQuietly({ ...project, ids: id, tags: tag });
  const [fault] = report.summary.errors.filter(({ failureClass }) => failureClass === "bad-configuration");
  if (fault || !settings) throw configError(`Nothing was accepted: ${fault ? runError(fault) : "no case ran."}`);
  const changes = changesOfRun(report.cases);
  for (const wanted of ids) checkNamed(wanted, changes);

  const isChosen = ({ id: own, kind }: Change): boolean =>
    ids.length > 0 ? ids.includes(own) : ACCEPTED[kind] === "unasked";
  const accepted = changes.filter(isChosen).map((change) => {
    const path = writeAcceptance(change, acceptancesDir(settings.cassettesDir), settings.outputDir);
    return { ...listedChange(change), file: relative(settings.root, path) };
  });
  const left = changes.filter((change) => !isChosen(change)).map(listedChange);
  const unjudged = report.cases.filter(({ status }) => status === "errored");
  print({ json }, { accepted, left }, () =>
    [
      ...accepted.map((change) => `Accepted ${described(change)}\n  in ${change.file}`),
      ...left.map((change) => `Not accepted: ${described(change)}\n  ${whatToDo(change)}`),
      ...unjudged
        .slice(0, 1)
        .map((first) => `${count(unjudged.length, "case")} could not be run. "${first.id}": ${first.message}`),
      accepted.length > 0
        ? "Commit what was written. These cases are stale until they are recorded again."
        : `Nothing was accepted${changes.length === 0 ? ": the replay found no change" : ""}.`,
    ].join("\n\n"),
  );
  if (accepted.length > 0) return 0;
  return unjudged.length > 0 ? report.summary.exitCode : Number(left.length > 0);
}

function checkNamed(wanted: string, changes: Change[]): void {
  const change = changes.find(({ id }) => id === wanted);
  if (!change) {
    const found = changes.map(({ id, where }) => `${id} (${where})`).join(", ") || "none";
    throw configError(`Nothing was accepted: there is no change "${wanted}". The replay found: ${found}.`);
  }
  if (ACCEPTED[change.kind] === "never")
    throw configError(`Nothing was accepted: ${wanted} (${change.where}) cannot be. ${whatToDo(change)}`);
}

function described({ id, where, diff, cases }: Listed): string {
  return `${id}, ${where} (${count(cases.length, "case")})\n${diff.replace(/^(?=.)/gm, "  ")}`;
}

function whatToDo({ id, kind }: Change): string {
  if (ACCEPTED[kind] !== "never") return `If it is meant, name it: retread accept ${id}`;
  if (kind === "model") return "A recording is never served for another model. Run `retread record`.";
  const reason = kind === "judge" ? "A verdict holds only for its evidence" : "No recorded reply fits";
  return `${reason}. If the change is meant, run \`retread run --mode heal\`.`;
}
