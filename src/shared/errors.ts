/**
 * Why a trial did not pass.
 *
 * @example
 * const isOutage = (failureClass: FailureClass) => failureClass === "provider-error";
 */
export type FailureClass =
  | "failed-check"
  | "failed-verification"
  | "divergence"
  | "timeout"
  | "harness-crash"
  | "provider-error"
  | "bad-configuration"
  | "inconclusive";

/**
 * A failure whose class is known. Its message says what happened, where, and what to do next.
 *
 * @example
 * await runBenchmark().catch((error) => console.error(error instanceof RetreadError ? error.failureClass : error));
 */
export class RetreadError extends Error {
  override readonly name = "RetreadError";
  readonly failureClass: FailureClass;

  constructor(failureClass: FailureClass, message: string, options?: ErrorOptions) {
    super(message, options);
    this.failureClass = failureClass;
  }
}

export function configError(message: string, options?: ErrorOptions): RetreadError {
  return new RetreadError("bad-configuration", message, options);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
