import { Bench } from "tinybench";

/** How long one replay of a harness takes, in milliseconds. */
export interface Timing {
  medianMs: number;
  /** The middle half of the runs lies between these two. */
  lowMs: number;
  highMs: number;
  runs: number;
}

const FEWEST_RUNS = 5;

/** Calls `replay` for about `timeMs`, after a warm-up. It resolves to the milliseconds that the harness itself took. */
export async function timeTrial(replay: () => Promise<number>, { timeMs }: { timeMs: number }): Promise<Timing> {
  const bench = new Bench({
    time: timeMs,
    iterations: FEWEST_RUNS,
    warmupTime: timeMs / 4,
    warmupIterations: 1,
    retainSamples: true,
    throws: true,
  });
  const sample = async (): Promise<object> => {
    const start = bench.now();
    return { overriddenDuration: await replay(), overriddenIterationCost: bench.now() - start };
  };
  const [task] = await bench.add("replay", sample, { async: true }).run();
  const { latency } = task!.result as Extract<NonNullable<typeof task>["result"], { state: "completed" }>;
  const samples = latency.samples!;
  return {
    medianMs: latency.p50,
    lowMs: samples[Math.floor((samples.length - 1) / 4)]!,
    highMs: latency.p75,
    runs: samples.length,
  };
}
