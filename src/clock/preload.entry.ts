// Imported first by the Node programs and threads that a case starts. Its URL's query says which clock they get.
import { machinePlace } from "./machine.ts";
import { pinClock } from "./pin-clock.ts";

const query = new URL(import.meta.url).searchParams;
const aheadMs = Number(query.get("ahead"));
const unlessOwn = (name: "timeZone" | "locale"): string | undefined =>
  query.has(name) && query.get(name) !== machinePlace()[name] ? query.get(name)! : undefined;

const clock = {
  now: (): number => Math.round(performance.timeOrigin + performance.now()) + aheadMs,
  get timeZone() {
    return unlessOwn("timeZone");
  },
  get locale() {
    return unlessOwn("locale");
  },
};
pinClock(() => clock);
