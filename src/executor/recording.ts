import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { performance } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { parseCassette } from "../cassette/format/read-cassette.ts";
import { cassetteText } from "../cassette/format/write-cassette.ts";
import { CASSETTE_BYTES } from "../cassette/limits.ts";
import { DivergenceError } from "../cassette/match/explain.ts";
import { seal } from "../cassette/seal.ts";
import type { Call, Cassette } from "../cassette/types.ts";
import { readClock } from "../cassette/volatile/clock.ts";
import { configError, RetreadError } from "../shared/errors.ts";
import { writeAtomic } from "../shared/files.ts";
import type { JudgeBench } from "../verify/types.ts";
import { compareOutputs } from "./behaviour.ts";
import { Execution } from "./execution.ts";
import { standInFor, type TrialPlan } from "./plan.ts";

const SHOWS_COMMIT = /\bcommit [0-9a-f]{40}\b|[ (][0-9a-f]{7,12}\] |\bgit\W+(?:\S+ ){0,6}?(?:commit|merge|stash)\b/;
/** The clock that programs read may lag by a tick. */
const TICK_MS = 20;

export type Judge = (bench: JudgeBench) => unknown;

/** Whether a call belongs in the cassette. Handlers, allowed hosts and a log answer again in every run. */
export function isRecorded(call: Call, { http, log }: TrialPlan): boolean {
  if (call.source === "live") return http !== "live" || call.kind === "model" || call.kind === "provider";
  return call.source === "cassette" || (call.source === "stand-in" && !log);
}

/** The cassette that some of a run's calls make, as a later run would read it. */
export function cassetteOf(execution: Execution, calls: Call[]): Cassette {
  const { plan, volatile, traffic } = execution;
  const old = calls.some(({ source, kind }) => source === "cassette" && kind === "model")
    ? traffic.cassette
    : undefined;
  const scripted = plan.script ?? old?.scripted;
  const text = cassetteText({
    case: { id: plan.spec.id, file: plan.shown(plan.spec.file) },
    scripted,
    clock: readClock(),
    volatile: {
      ids: [...volatile.ids.numbers.keys()].flatMap((id) => volatile.renamings.pairs.get(id) ?? []),
      places: old?.volatile.places ?? {},
    },
    exchanges: seal(calls, volatile.known, plan.rules, scripted !== undefined),
  });
  if (text.length > CASSETTE_BYTES)
    throw configError(
      `The recording of "${plan.spec.id}" is over the limit of ${CASSETTE_BYTES / 2 ** 20} MiB. Split the case.`,
    );
  return parseCassette(text, plan.shown(plan.cassettePath), "This is a fault in Retread. Please report it.");
}

/** Writes a recording where it replaces nothing, and gives the sentence that says so. */
export function keepAside(plan: TrialPlan, cassette: Cassette): string {
  writeAtomic(keptPath(plan), cassette.text);
  return `The recording is kept in ${plan.shown(keptPath(plan))}, and ${plan.shown(plan.cassettePath)} is unchanged.`;
}

function keptPath(plan: TrialPlan): string {
  return join(plan.spec.settings.outputDir, "kept", basename(plan.cassettePath));
}

/** Replays a new recording once, to learn its volatile values, and saves it unless it does not replay. */
export async function checkAndSave(
  execution: Execution,
  recorded: Cassette,
  judges: Judge[],
  notes: string[],
): Promise<Cassette> {
  const { plan } = execution;
  const { options, settings, announce, id } = plan.spec;
  let cassette = recorded;
  if (options.checkReplay ?? settings.checkReplay) {
    // The recording was paid for, so it is on disk before anything else can go wrong.
    const kept = keepAside(plan, recorded);
    announce?.(`Recorded "${id}". Replaying it once in a fresh workspace, to learn which values are volatile.`);
    cassette = await checkReplay(execution, recorded, judges, notes).catch((error: unknown) => {
      throw error instanceof RetreadError ? doesNotReplay(error, kept) : error;
    });
  }
  writeAtomic(plan.cassettePath, cassette.text, settings.outputDir);
  rmSync(keptPath(plan), { force: true });
  return cassette;
}

async function checkReplay(first: Execution, cassette: Cassette, judges: Judge[], notes: string[]): Promise<Cassette> {
  const { plan } = first;
  // A commit's hash depends on the second in which it is made, and is learned only if that differs.
  if (SHOWS_COMMIT.test(cassette.text))
    await setTimeout(1000 + TICK_MS - ((performance.timeOrigin + performance.now()) % 1000));
  const isWorldLive = plan.http === "live";
  const second = new Execution(plan, {
    ...first.traffic,
    cassette,
    replays: { model: true, world: !isWorldLive },
    goesLive: { model: false, world: isWorldLive },
    onMismatch: "learn",
    model: await standInFor(plan, true),
    noCassette: undefined,
  });
  try {
    await second.run();
    if (second.failure) throw second.failure;
    await second.within(
      { judge: true },
      () => Promise.allSettled(judges.map(async (judge, index) => second.judge(judge, index + 1))),
      "A judge",
    );
    if (second.session.refusals.judge) throw second.session.refusals.judge;

    const learned = { ...cassette, volatile: { ids: [...second.volatile.ids.numbers.keys()], places: {} } };
    const { places, unstable } = compareOutputs(first, second, learned);
    if (unstable.length > 0) {
      notes.push(
        `Two runs on the same recording differed in ${unstable.slice(0, 5).join(", ")}, so the baseline will not hold. ` +
          "Make that repeatable, or list it under the case's volatile patterns or ignore globs.",
      );
    }
    learned.volatile.places = places;
    return { ...learned, text: cassetteText(learned) };
  } finally {
    await second.close();
    second.workspace.remove();
  }
}

function doesNotReplay(cause: RetreadError, kept: string): RetreadError {
  if (cause.failureClass === "inconclusive") return new RetreadError("inconclusive", `${cause.message}\n${kept}`);
  const tool = cause instanceof DivergenceError && cause.tool;
  const message = [
    `This recording does not replay: ${tool ? `the tool ${tool} gave another result` : "the same code did something else"} the second time.`,
    "",
    cause.message,
    "",
    "Make it repeatable, declare the text that changes with volatile: [/pattern/], or record the tool's result with",
    "tool(name, fn, { replay: true }). Look also for state that the harness keeps from one run to the next, such as a",
    "cached token, and for a reply header that it reads: name that under keepHeaders.",
    kept,
  ];
  return new DivergenceError(message.join("\n"), {
    divergence: cause instanceof DivergenceError ? cause.divergence : undefined,
  });
}
