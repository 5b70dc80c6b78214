import fc from "fast-check";
import { expect, test } from "vitest";
import { clockAt } from "../replay/clock.ts";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const HEAD = `
  import { execFileSync } from "node:child_process";
  import { once } from "node:events";
  import { statSync, writeFileSync } from "node:fs";
  import { setTimeout as sleep } from "node:timers/promises";
  import { Worker } from "node:worker_threads";
  import OpenAI from "openai";
  import { expect, test, vi } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";
  const { BUG } = process.env;
  const harnessOf = (run) => defineHarness({ name: "agent", run });
  const ask = async (content) => {
    const body = { model: "m", messages: [{ role: "user", content: String(content) }] };
    return (await new OpenAI({ apiKey: "dummy" }).chat.completions.create(body)).choices[0].message.content;
  };`;
const at = (time, TZ, LANG = "en_US.UTF-8") => ({ ...clockAt(time), TZ, LANG });
const RECORDED = at("2030-03-14T22:59:59.500Z", "Europe/Berlin", "de_DE.UTF-8");

async function recorded(cases, env = RECORDED) {
  const provider = await startProvider(() => "Done.");
  const project = createProject({ "a.bench-case.ts": HEAD + cases });
  const { exitCode, output } = await project.vitest([], { ...provider.env, ...env, RETREAD_MODE: "record" });
  expect(exitCode, output).toBe(0);
  expect(project.report().cases.flatMap(({ trials }) => trials[0].notes)).toEqual([]);
  /** The ids of the cases that pass, and the messages of those that do not. */
  const replay = async (more) => {
    await project.vitest([], { ...provider.env, CI: "1", ...more });
    const { cases: results } = project.report();
    const passed = results.filter(({ status }) => status === "passed").map(({ id }) => id);
    return { passed, failed: results.flatMap(({ id, message }) => (message ? `${id}: ${message}` : [])) };
  };
  return { project, provider, replay };
}

test("an agent that uses the clock in any format replays at another moment, zone and locale, and a moved or broken time does not", async () => {
  const style = fc.constantFrom(undefined, "short", "medium", "long", "full");
  const localised = fc
    .tuple(
      fc.constantFrom(undefined, "en-GB", "ja-JP", "ar-EG", "th-TH", "fr-FR"),
      fc.record({
        dateStyle: fc.constantFrom("short", "long", "full"),
        timeStyle: style,
        timeZone: fc.constantFrom(undefined, "Asia/Kolkata"),
      }),
    )
    .map(([locale, options]) => `date.toLocaleString(${JSON.stringify(locale)}, ${JSON.stringify(options)})`);
  const plain = fc.constantFrom(
    "date.toISOString()",
    "String(date)",
    "date.toUTCString()",
    "date.getTime()",
    "Math.floor(date / 1000)",
    "date.getTime().toString(36)",
    '"the year " + date.getFullYear()',
    "[date.getDate(), date.getMonth() + 1, date.getHours()].join('|')",
    "new Date(date.getFullYear(), date.getMonth(), date.getDate()).getTime()",
    'date.toISOString().slice(0, 10).replaceAll("-", "")',
  );
  const offset = fc.oneof(
    fc.constantFrom(0, -HOUR, DAY, -7 * DAY, 30 * DAY),
    fc.integer({ min: -90 * DAY, max: 90 * DAY }),
  );
  const place = fc.constantFrom("request", "answer", "file");
  const agents = fc.sample(fc.tuple(fc.oneof(plain, localised), offset, place), { seed: 1, numRuns: 90 });
  const { replay } = await recorded(
    agents
      .map(
        ([format, ms, where], index) => `
          benchCase("${where}-${index}", { harness: harnessOf(async ({ workspace }) => {
            await ask("First");
            await sleep(2);
            const moved = BUG === "moved" ? ${400 * DAY} : 0;
            const date = new Date(BUG === "broken" ? 0 : Date.now() + ${ms} + moved);
            const text = "It is " + (${format});
            ${{ request: "return ask(text);", answer: "return text;", file: 'writeFileSync(workspace + "/log", text);' }[where]}
          }) });`,
      )
      .join(""),
  );
  for (const elsewhere of [
    at("2030-03-14T23:00:10Z", "Europe/Berlin", "de_DE.UTF-8"),
    at("2031-10-26T00:59:59Z", "America/Sao_Paulo", "pt_BR.UTF-8"),
    at("2032-02-29T12:00:00Z", "UTC", "C"),
  ]) {
    expect(await replay(elsewhere)).toEqual({ passed: expect.objectContaining({ length: agents.length }), failed: [] });
  }
  // The wrong time is then the very one that an unpinned clock would show.
  const later = at(new Date(Date.parse("2030-03-14T22:59:59.500Z") + 400 * DAY).toISOString(), "Europe/Berlin");
  for (const BUG of ["moved", "broken"]) expect((await replay({ ...later, BUG })).passed, BUG).toEqual([]);
});

test("time moves as the recording's did, timers stay real, and checks, plain tests and fake timers see it", async () => {
  const slow = await startServer((_request, response) => void setTimeout(() => response.end(), 400));
  const { replay } = await recorded(`
    benchCase("elapsed", { harness: harnessOf(async () => {
      const start = Date.now();
      await (await fetch("${slow.url}")).text();
      expect(Date.now() - start).toBeGreaterThanOrEqual(395);
      return ask("It took " + (Date.now() - start));
    }) });
    benchCase("polls", { harness: harnessOf(async () => {
      const [until, start] = [Date.now() + (BUG ? 300 : 60), performance.now()];
      while (Date.now() < until) await sleep(10);
      expect(performance.now() - start).toBeGreaterThan(5);
      return ask("Waited");
    }) });
    benchCase("faked", { harness: harnessOf(() => {
      vi.useFakeTimers({ toFake: ["Date"] });
      vi.advanceTimersByTime(${DAY});
      const tomorrow = new Date().toISOString();
      vi.useRealTimers();
      return ask(tomorrow);
    }) });
    const today = () => new Date().toLocaleDateString(undefined, { month: "long", year: "numeric" });
    benchCase("checked", { harness: harnessOf(async () => (await ask("Go"), today())) }, ({ trajectory }) => {
      expect(trajectory.finalResponse).toBe(today());
    });
    test("plain", async ({ executor }) => {
      const trajectory = await executor.run({ harness: harnessOf(async () => (await ask("Go"), today())) });
      expect(trajectory.finalResponse).toBe(today());
    });`);
  slow.stop();
  for (const BUG of ["", "waits longer"])
    expect((await replay({ ...at("2033-07-01T00:00:00Z", "Asia/Tokyo"), BUG })).failed).toEqual([]);
});

test("Node programs and threads get the recording's clock, zone and locale", async () => {
  const { replay } = await recorded(
    `const code = "new Date(Date.now() + " + (BUG ? ${DAY} : 0) + ").toLocaleDateString(undefined, { dateStyle: 'full' }) + new Date().getTimezoneOffset()";
    const stamp = "new Date(Date.now() + " + (BUG ? ${HOUR} : 0) + ").toISOString()";
    for (const [name, expression] of Object.entries({ day: code, stamp })) {
      benchCase("program-" + name, { harness: harnessOf(() => ask(execFileSync(process.execPath, ["-p", expression], { env: {} }))) });
      benchCase("thread-" + name, { harness: harnessOf(async ({ workspace }) => {
        writeFileSync(workspace + "/thread.cjs", 'require("node:worker_threads").parentPort.postMessage(' + expression + ")");
        return ask(await once(new Worker(workspace + "/thread.cjs"), "message"));
      }) });
    }`,
    at("2030-03-14T12:00:00Z", "Europe/Berlin", "de_DE.UTF-8"),
  );
  const elsewhere = at("2031-08-01T03:00:00Z", "America/Chicago");
  expect((await replay(elsewhere)).failed).toEqual([]);
  expect((await replay({ ...elsewhere, BUG: "1" })).passed).toEqual([]);
});

test("a program that prints its variables replays", async () => {
  const { replay } = await recorded(
    `benchCase("a", { harness: harnessOf(() => ask(execFileSync("env", { env: {} }))) });`,
  );
  expect((await replay(at("2031-08-01T03:00:00Z", "America/Chicago"))).failed).toEqual([]);
});

test("a time that was read at import may differ by the distance between the runs, and by nothing else", async () => {
  const { replay } = await recorded(
    `const loaded = new Date(Date.now() + (BUG ? 3 * ${DAY} : 0));
    const forms = { iso: loaded.toISOString(), day: loaded.toDateString(), local: loaded.toLocaleString("en-US"), due: new Date(+loaded + 30 * ${DAY}).toISOString().slice(0, 10) };
    for (const [name, text] of Object.entries(forms)) {
      benchCase(name, { harness: harnessOf(() => ask("It is " + text + ".")) });
      benchCase(name + "-answer", { harness: harnessOf(async () => (await ask("Go")) + text) });
    }`,
    at("2030-03-14T12:00:00Z", "Europe/Berlin"),
  );
  const elsewhere = at("2030-08-01T03:00:00Z", "America/Chicago");
  expect((await replay(elsewhere)).failed).toEqual([]);
  expect((await replay({ ...elsewhere, BUG: "1" })).passed).toEqual([]);
});

test("so may one from another language or from a file", async () => {
  const { replay } = await recorded(
    `const python = (text) => String(execFileSync("python3", ["-c", "from datetime import *; print(" + text + ")"]));
    const off = BUG ? 1 : 0;
    benchCase("python", { harness: harnessOf(() => ask(python("datetime.now() + timedelta(hours=" + (1 + off) + ")"))) });
    benchCase("python-day", { harness: harnessOf(() => ask(python("date.today() + timedelta(days=" + 2 * off + ")"))) });
    benchCase("file", { harness: harnessOf(({ workspace }) => {
      writeFileSync(workspace + "/a", "");
      return ask(new Date(statSync(workspace + "/a").mtimeMs + off * ${HOUR}).toISOString());
    }) });`,
    {},
  );
  expect((await replay({})).failed).toEqual([]);
  expect((await replay({ BUG: "1" })).passed).toEqual([]);
});

test("heal, a month later, pays only from the changed step, and its recording replays", async () => {
  const { project, provider, replay } = await recorded(`
    benchCase("a", { harness: harnessOf(async () => {
      const deadline = Date.now() + ${HOUR};
      for (const step of ["one", "two", BUG ? "changed" : "three", "last " + BUG]) {
        if (Date.now() > deadline) throw new Error("Out of time.");
        await ask(step + " at " + new Date().toLocaleString() + " " + Date.now());
      }
    }) });`);
  provider.requests.length = 0;
  const env = { ...provider.env, ...at("2030-04-14T09:00:00Z", "Asia/Tokyo"), BUG: "1", RETREAD_MODE: "heal" };
  const { exitCode, output } = await project.vitest([], env);
  expect(exitCode, output).toBe(0);
  expect(provider.requests.map(({ body }) => JSON.parse(body).messages[0].content.split(" ")[0])).toEqual([
    "changed",
    "last",
  ]);
  expect((await replay({ ...at("2030-09-01T09:00:00Z", "UTC"), BUG: "1" })).failed).toEqual([]);
});

test("a recorded login holds after its expiry", async () => {
  const shop = await startServer((_request, response) => response.end(String(Date.parse("2030-03-15T00:00:00Z"))));
  const { replay } = await recorded(`
    benchCase("a", { harness: harnessOf(async () => {
      let expires = 0;
      for (const item of ["a", "b"]) {
        if (expires < Date.now()) expires = await (await fetch("${shop.url}/token", { method: "POST" })).json();
        await ask(item);
      }
    }) });`);
  expect((await replay(at("2031-01-01T00:00:00Z", "UTC"))).failed).toEqual([]);
});
