// What the loop itself costs as its history grows: npm run build && node bench/loop-overhead.mjs
// The model is scripted and the roles do next to nothing, so the time is the runtime's. Linux only.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { internals } from "./support/internals.mjs";

const { harnessOfHarness, installInterceptors, runTrial, settingsOf } = internals;

const ITERATIONS = 100;
const BLOCK = 20;
const rows = [];

// Every iteration verifies one new criterion and leaves another open, so the evidence keeps growing.
function script({ turns }) {
  const [met, open] = [`met-${rows.length}`, `open-${rows.length}`];
  const criteria = [met, open].map((id) => ({ id, text: `${id} works` }));
  if (turns[0].text.startsWith("You are the Planner")) return JSON.stringify({ goal: "Go on", criteria });
  return JSON.stringify({ observations: [{ id: met, status: "verified", evidence: "It ran." }], complete: false });
}

async function run({ prompt, workspace }) {
  rows.at(-1).promptChars += prompt.length;
  const body = JSON.stringify({ model: "scripted", messages: [{ role: "user", content: prompt }] });
  const headers = { "content-type": "application/json" };
  const reply = await fetch("http://127.0.0.1/v1/chat/completions", { method: "POST", headers, body });
  if (prompt.startsWith("You are the Developer")) writeFileSync(join(workspace, "app.txt"), String(rows.length));
  return (await reply.json()).choices[0].message.content;
}

/** The CPU time of this process and of the git commands that it has run, from ticks of 10 ms. */
function cpuMs() {
  const ticks = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1).split(" ").slice(11, 15);
  return ticks.reduce((sum, value) => sum + value * 10, 0);
}

function onProgress(line) {
  if (line.startsWith("Iteration")) rows.push({ start: cpuMs(), promptChars: 0 });
}

const settings = settingsOf(process.cwd());
installInterceptors(settings);
const harness = harnessOfHarness({ harness: { name: "scripted", run }, iterations: ITERATIONS, onProgress });
const options = { harness, prompt: "Build the app.", script, timeoutSec: 3600 };
let end;
const spec = { id: "loop-overhead", file: import.meta.filename, trial: 0, options, settings, command: "" };
const { error } = await runTrial(spec, { run: () => (end = cpuMs()) });
if (end === undefined) throw error;

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);
console.table(
  Array.from({ length: rows.length / BLOCK }, (_, block) => {
    const [from, to] = [block * BLOCK, (block + 1) * BLOCK];
    return {
      iterations: `${from + 1} to ${to}`,
      "mean CPU ms": Math.round(((rows[to]?.start ?? end) - rows[from].start) / BLOCK),
      "median prompt characters": median(rows.slice(from, to).map(({ promptChars }) => promptChars)),
    };
  }),
);
