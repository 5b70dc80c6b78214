import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { readCassette } from "../cassette/format/read-cassette.ts";
import { cassettePath } from "../cassette/path.ts";
import type { MatchRules } from "../cassette/rules.ts";
import type { Cassette } from "../cassette/types.ts";
import { logFileAt } from "../logs/log-path.ts";
import type { SessionPlan } from "../network/session/plan.ts";
import { digest } from "../shared/digest.ts";
import { configError } from "../shared/errors.ts";
import { readText } from "../shared/files.ts";
import { isPaid } from "../shared/modes.ts";
import type { TrialSpec } from "./types.ts";
import type { HttpMode, Mode } from "../shared/modes.ts";

/** What a trial's mode and options come to. */
export interface TrialPlan {
  spec: TrialSpec;
  mode: Mode;
  http: HttpMode;
  caseDir: string;
  cassettePath: string;
  template: string | undefined;
  log: string | undefined;
  /** The digest of the case's script. */
  script: string | undefined;
  rules: MatchRules;
  /** A path as messages and results give it. */
  shown: (path: string) => string;
}

export function planTrial(spec: TrialSpec): TrialPlan {
  const { id, trial, options, settings } = spec;
  const caseDir = dirname(spec.file);
  const mode = spec.recordingOf === undefined ? settings.mode : "ablate";
  const follows: HttpMode = mode === "live" ? "live" : isPaid(mode) ? "record" : "mock";
  const both = <Key extends keyof MatchRules>(key: Key): MatchRules[Key] =>
    [...(options.harness?.[key] ?? []), ...(options[key] ?? [])] as MatchRules[Key];
  return {
    spec,
    mode,
    http: settings.http ?? follows,
    caseDir,
    cassettePath: cassettePath(settings.cassettesDir, { id, trial, variant: spec.recordingOf ?? spec.variant }),
    template: options.workspaceTemplate === undefined ? undefined : resolve(caseDir, options.workspaceTemplate),
    log: options.replay && logFileAt(resolve(caseDir, options.replay.log)),
    script:
      options.script &&
      digest(
        JSON.stringify(options.script, (_key, value: unknown) => (value instanceof RegExp ? value.source : value)) ??
          "",
      ),
    rules: {
      volatile: both("volatile"),
      dropFields: both("dropFields"),
      optionalCalls: both("optionalCalls"),
      keepHeaders: both("keepHeaders"),
    },
    shown: (path) => relative(settings.root, path),
  };
}

/** Throws when the case cannot run as it is written. */
export function checkPlan({ spec, template, log, shown }: TrialPlan): void {
  const owner = `The case "${spec.id}" in ${shown(spec.file)}`;
  const { harness, script } = spec.options;
  if (!harness && !log)
    throw configError(`${owner} has no harness. Give it one, or a log to check with replay: { log }.`);
  if (script && log) throw configError(`${owner} has both a script and a log to replay. Remove one of them.`);
  if (template && !statSync(template, { throwIfNoEntry: false })?.isDirectory()) {
    throw configError(
      `${owner} names the workspace template ${shown(template)}, which is not a folder. Create it, or correct workspaceTemplate: it is relative to the case file.`,
    );
  }
  if (log && !existsSync(log))
    throw configError(
      `${owner} names the log ${shown(log)}, which does not exist. Correct replay.log: it is relative to the case file.`,
    );
}

export function commandFor({ spec }: TrialPlan, mode: Mode): string {
  return `RETREAD_MODE=${mode} ${spec.command}`;
}

/** The case's cassette as it stands. A run that only replaces it does not mind if it cannot be read. */
export function loadCassette(plan: TrialPlan): Cassette | undefined {
  const { mode, http, script, shown, spec } = plan;
  const name = shown(plan.cassettePath);
  const record = commandFor(plan, "record");
  const isNeeded = (mode !== "record" && mode !== "live") || http === "mock";
  if (!isNeeded && mode === "live") return undefined;
  let cassette: Cassette | undefined;
  try {
    cassette = readCassette(
      plan.cassettePath,
      name,
      `Restore it from version control, or record it again:\n  ${record}`,
    );
  } catch (error) {
    if (isNeeded) throw error;
  }
  if (!cassette) return undefined;

  const otherFile = join(spec.settings.root, cassette.case.file);
  // An id that is computed shows in neither file, and a run that would replace the cassette may not guess.
  const isOthers = (): boolean =>
    definesId(readText(otherFile), spec.id) ||
    (isPaid(mode) && existsSync(spec.file) && !definesId(readText(spec.file), spec.id));
  if (otherFile !== spec.file && existsSync(otherFile) && isOthers()) {
    throw configError(
      `The case id "${spec.id}" is a duplicate: ${shown(spec.file)} uses it, and ${name} belongs to the case of that id in ${cassette.case.file}. Rename one of them or, if the case has only moved, correct case.file in the cassette.`,
    );
  }
  if (script !== undefined && script !== cassette.scripted && !isPaid(mode)) {
    const source =
      cassette.scripted === undefined
        ? "a real model, and the case now has a script"
        : "another version of the case's script";
    throw configError(`The cassette ${name} was recorded from ${source}. Delete it, or record it again:\n  ${record}`);
  }
  return cassette;
}

function definesId(source: string, id: string): boolean {
  return (
    [`"${id}"`, `'${id}'`, `\`${id}\``].some((quoted) => source.includes(quoted)) ||
    source.split(/\r?\n/).some((line) => line.trimEnd().endsWith(`id: ${id}`))
  );
}

/** Where the traffic of the trial's first attempt goes. */
export async function planSession(plan: TrialPlan, cassette: Cassette | undefined): Promise<SessionPlan> {
  const { mode, http, script, log, spec } = plan;
  const { options, settings } = spec;
  const paid = isPaid(mode);
  // A scripted recording and a real one are never mixed.
  const replaysModel = mode === "heal" ? script === cassette?.scripted : !paid;
  const model = await standInFor(plan, !paid && cassette !== undefined);
  const record = commandFor(plan, "record");
  return {
    cassette,
    replays: { model: replaysModel, world: http === "mock" || (mode === "heal" && http === "record" && replaysModel) },
    goesLive: { model: paid, world: http !== "mock" },
    onMismatch: mode === "ablate" ? "ablate" : undefined,
    model,
    connectsAnywhere: mode === "live" && http !== "mock",
    noCassette:
      cassette || (script ?? log) !== undefined
        ? undefined
        : configError(
            `The case "${spec.id}" has no cassette: ${plan.shown(plan.cassettePath)} is missing. Record it once:\n  ${record}`,
          ),
    rules: plan.rules,
    handlers: options.handlers ?? [],
    allowHosts: [...settings.allowHosts, ...(options.allowHosts ?? [])],
    ignoreHosts: [...settings.ignoreHosts, ...(options.ignoreHosts ?? []), ...(options.harness?.ignoreHosts ?? [])],
    spending: spec.spending,
  };
}

/** A fresh stand-in for the model. A script's cassette takes the place of the script. */
export async function standInFor(
  { spec, log, shown }: TrialPlan,
  hasRecording: boolean,
): Promise<SessionPlan["model"]> {
  const { script, harness } = spec.options;
  if (log && harness) {
    const { logModel } = await import("../logs/log-model.ts");
    return { ...(await logModel(log, shown(log))), answersJudges: false };
  }
  if (!script || hasRecording) return undefined;
  const { scriptedModel } = await import("../protocols/script.ts");
  return { standIn: scriptedModel(script), paths: {}, answersJudges: true };
}
