import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { withNetwork } from "../../src/network/context.ts";
import "../support/trial.ts";

afterEach(() => vi.unstubAllEnvs());

const ZONES = [
  "Europe/Berlin",
  "America/Sao_Paulo",
  "Asia/Kolkata",
  "Australia/Lord_Howe",
  "Pacific/Kiritimati",
  "UTC",
];
const anyTime = fc.integer({ min: Date.UTC(2000, 0), max: Date.UTC(2037, 0) });
/** Within hours of a change to or from summer time in Berlin or on Lord Howe Island. */
const nearAChange = fc
  .tuple(
    fc.constantFrom("2027-03-28T01:00Z", "2027-10-31T01:00Z", "2027-04-03T15:00Z", "2027-10-02T15:30Z"),
    fc.integer({ min: -56, max: 56 }),
  )
  .map(([change, quarters]) => Date.parse(change) + quarters * 900_000);

function uses(time, amount) {
  const date = new Date(time);
  const wall = date.toISOString().slice(0, 19);
  const fields = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds"];
  return [
    [...fields, "Day"].map((field) => date[`get${field}`]()),
    fields.map((field) => new Date(time)[`set${field}`](date[`get${field}`]() + amount)),
    [date.getTimezoneOffset(), String(date), date.toDateString(), date.toTimeString(), date.toLocaleString("de-DE")],
    new Date(...wall.split(/\D/).map((field, index) => field - Number(index === 1))).getTime(),
    [
      wall,
      wall.slice(0, 10),
      wall.replace("T", " "),
      `${wall}+02:00`,
      date.toUTCString(),
      date.toUTCString().slice(0, -4),
    ].map(Date.parse),
    new Intl.DateTimeFormat("en-GB", { timeStyle: "full" }).format(date),
    date.toLocaleTimeString("en-US", { timeZone: "Asia/Tokyo" }),
  ];
}

test("a pinned zone gives what a process in that zone gives", () => {
  fc.assert(
    fc.property(
      fc.constantFrom(...ZONES),
      fc.oneof(anyTime, nearAChange),
      fc.integer({ min: -2, max: 2 }),
      (timeZone, time, amount) => {
        vi.stubEnv("TZ", timeZone);
        const real = uses(time, amount);
        vi.stubEnv("TZ", "America/Los_Angeles");
        expect(withNetwork({ clock: { timeZone } }, () => uses(time, amount))).toEqual(real);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});

test("a pinned locale is the default, and one that is asked for still holds", () => {
  const clock = { locale: "de-DE", now: () => Date.UTC(2030, 2, 14, 12) };
  const seen = withNetwork({ clock }, () => [
    (1234.5).toLocaleString(),
    (1234.5).toLocaleString("en-US"),
    [1234.5].toLocaleString(),
    new Date().toLocaleDateString(undefined, { dateStyle: "long" }),
    Intl.DateTimeFormat([], { month: "long" }).format(),
    new Intl.RelativeTimeFormat().format(-1, "day"),
  ]);
  expect(seen).toEqual(["1.234,5", "1,234.5", "1.234,5", "14. März 2030", "März", "vor 1 Tag"]);
});

test("Date is still Date, for subclasses, spies and fake timers", () => {
  class Stamp extends Date {}
  const own = Date;
  expect([new Stamp(5).getTime(), new Stamp() instanceof Stamp, new Date().constructor === Date]).toEqual([
    5,
    true,
    true,
  ]);
  const spy = vi.spyOn(Date, "now").mockReturnValue(7);
  expect(Date.now()).toBe(7);
  spy.mockRestore();
  for (const fake of [() => vi.useFakeTimers({ now: 9 }), () => vi.setSystemTime(9)]) {
    fake();
    expect(Date.now()).toBe(9);
    vi.useRealTimers();
    expect(Date).toBe(own);
    expect(withNetwork({ clock: { now: () => 11 } }, () => Date.now())).toBe(11);
  }
});
