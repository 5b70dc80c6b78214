import { performance } from "node:perf_hooks";
import { clearTimeout, setTimeout } from "node:timers";
import { RetreadError } from "../shared/errors.ts";
import { requireLazily } from "../shared/lazy.ts";

/** How long aborted work gets to end its child processes before the run goes on without it. */
const GRACE_MS = 3000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

let areLifted = false;

/** For a test runner whose own timeouts are turned off, as for debugging. */
export function liftDeadlines(): void {
  areLifted = true;
}

/** The time at a breakpoint is not the harness's. */
function isDebugging(): boolean {
  if (areLifted) return true;
  return (
    process.features.inspector && requireLazily<typeof import("node:inspector")>("node:inspector").url() !== undefined
  );
}

export interface Deadline {
  seconds: number;
  /** The subject of "did not finish". */
  what: string;
  /** What has the option `timeoutSec`. */
  owner: "case" | "set-up";
  /** A running total of the time that does not count. */
  excusedMs: () => number;
}

/** Runs `work`, and aborts `controller` when its time is up. Once that is aborted, for any reason, so is the result. */
export async function withDeadline<T>(
  work: () => T | Promise<T>,
  controller: AbortController,
  { seconds, what, owner, excusedMs }: Deadline,
): Promise<T> {
  const { signal } = controller;
  const due = performance.now() + seconds * 1000 - excusedMs();
  let timer: NodeJS.Timeout | undefined;
  const leftMs = (): number => due + excusedMs() - performance.now();
  const watch = (): void => {
    if (leftMs() > 0) timer = setTimeout(watch, Math.min(leftMs() + 10, LONGEST_TIMER_MS));
    else if (!isDebugging())
      controller.abort(
        new RetreadError(
          "timeout",
          `${what} did not finish within ${seconds} s. If it needs longer, raise the ${owner}'s timeoutSec.`,
        ),
      );
  };
  let onAbort = (): void => undefined;
  try {
    watch();
    signal.throwIfAborted();
    const result = await new Promise<T>((resolve, reject) => {
      onAbort = () => {
        clearTimeout(timer);
        timer = setTimeout(reject, GRACE_MS);
      };
      signal.addEventListener("abort", onAbort);
      Promise.resolve(work()).then(resolve, reject);
    });
    // Work that blocks, as `execSync` does, can overrun and end before the timer gets its turn.
    if (leftMs() <= 0) watch();
    signal.throwIfAborted();
    return result;
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  }
}
