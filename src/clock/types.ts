/** A stretch of time, in epoch milliseconds. */
export interface Window {
  readonly start: number;
  readonly end: number;
}

/** What `Date` gave, in order: each time with how often it was read. A count of 0 only moves the clock on. */
export type Readings = [time: number, count: number][];

/** The readings after a call began, and after its caller had read the reply. */
export interface CallReadings {
  readonly start?: Readings;
  readonly end?: Readings;
}

/** A recording's clock. `start` and `end` are the machine's own time. */
export interface RecordedClock extends Window {
  /** What `Date` showed at the start. It is earlier than `start` in a recording that `heal` has continued. */
  readonly origin: number;
  /** Minutes ahead of UTC. */
  readonly utcOffset: number;
  readonly timeZone: string;
  readonly locale?: string;
  /** The readings before the first call, and those from the start of the checks. */
  readonly readings: { readonly harness?: Readings; readonly checks?: Readings };
  /** When the project's code read the time outside the case, as at import. */
  readonly outside?: Window;
  /** The requests hold times from a clock that cannot be pinned, such as those of files. */
  readonly unpinned?: true;
  /** The harness set timers of between a quarter of a second and five. */
  readonly longTimers?: true;
}

/** What the running code is to be told of the time and the place. */
export interface ClockSource {
  now(): number;
  /** Missing where the machine's own holds. */
  readonly timeZone?: string;
  readonly locale?: string;
}

/** The clock of a Node program or thread that a case starts. The place is missing where the harness has given it another. */
export interface ChildClock {
  aheadMs: number;
  timeZone?: string;
  locale?: string;
}
