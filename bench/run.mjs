import { availableParallelism, cpus, totalmem, type } from "node:os";
import { parseArgs } from "node:util";
import { version as vitestVersion } from "vitest/node";
import { build, scratchFolder } from "./support/set-up.mjs";

const USAGE = `npm run bench -- [scenario ...] [options]

  --size <share>  Scale every input, for a quick look (default 1)
  --rounds <n>    Runs of each contender; the median is reported (default 3)
  --seed <n>      Seed of the generated conversations (default 1)
  --tau <file>    Take the conversations from a τ-bench trajectory file
  --keep          Keep the generated projects, for profiling
  --help          Show this, and the scenarios`;

function refuse(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const number = (value) => ({ type: "string", default: value });
  const flag = { type: "boolean" };
  const options = {
    size: number("1"),
    rounds: number("3"),
    seed: number("1"),
    tau: { type: "string" },
    keep: flag,
    help: flag,
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

const { values, positionals } = readArguments();
const [size, rounds, seed] = [values.size, values.rounds, values.seed].map(Number);
if (!(size > 0)) refuse("--size takes a number above 0.");
if (![rounds, seed].every((value) => Number.isInteger(value) && value > 0))
  refuse("--rounds and --seed take a whole number above 0.");

await build();
const { scenarios } = await import("./scenarios/index.mjs");
const known = `Scenarios: ${Object.keys(scenarios).join(", ")}`;
if (values.help) {
  console.log(`${USAGE}\n\n${known}`);
  process.exit(0);
}
for (const name of positionals)
  if (!Object.hasOwn(scenarios, name)) refuse(`There is no scenario "${name}".\n${known}`);

const context = {
  rounds,
  seed,
  tau: values.tau,
  scaled: (amount) => Math.max(1, Math.round(amount * size)),
  folder: scratchFolder(values.keep),
};
console.log(
  `${cpus()[0].model.trim()}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}, ` +
    `Node ${process.versions.node}, Vitest ${vitestVersion}. Median of ${rounds}, with the range in brackets.` +
    (size === 1 ? "" : ` Inputs at ${size} of their size, so the targets do not apply.`),
);
for (const name of positionals.length > 0 ? positionals : Object.keys(scenarios)) {
  const start = performance.now();
  try {
    console.log(`\n### ${name}\n\n${(await scenarios[name](context)).join("\n\n")}`);
  } catch (error) {
    console.error(`\n${name} could not be measured: ${error.message}`);
    process.exitCode = 1;
  }
  console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)`);
}
