// Times toMatchTrajectory on 1,000 calls of one tool.
import { Bench } from "tinybench";
import { internals } from "./support/internals.mjs";

const { createTrajectory, matchers } = internals;

const CALLS = 1000;
const callsWith = (argsOf) => Array.from({ length: CALLS }, (_, n) => ({ name: "read", args: argsOf(n) }));
const distinct = callsWith((n) => ({ path: `src/file-${n}.ts`, range: { from: 1, to: 80 } }));
const trajectory = createTrajectory({
  steps: distinct.map((call) => ({ agent: "main", toolCalls: [call], usage: {} })),
});

const scenarios = {
  "strict, same calls": [true, distinct, { mode: "strict" }],
  "unordered, reversed": [true, distinct.toReversed(), { mode: "unordered" }],
  "unordered, loose calls first": [
    true,
    [...Array(CALLS / 2).fill("read"), ...distinct.slice(0, CALLS / 2)],
    { mode: "unordered" },
  ],
  "superset, by path": [true, distinct.toReversed(), { mode: "superset", args: ["path"] }],
  "unordered, by predicate": [true, distinct.toReversed(), { mode: "unordered", args: (a, b) => a.path === b.path }],
  "unordered, nothing pairs": [false, callsWith((n) => ({ path: `lib/file-${n}.ts` })), { mode: "unordered" }],
};

const bench = new Bench({ time: 0, iterations: 15, warmupTime: 0, warmupIterations: 1, throws: true });
for (const [name, [expected, reference, options]] of Object.entries(scenarios)) {
  bench.add(name, () => {
    const result = matchers.toMatchTrajectory.call({}, trajectory, reference, options);
    if (result.pass !== expected) throw new Error(`${name}: the matcher gave ${result.pass}.`);
    if (!result.pass) result.message();
  });
}
await bench.run();
console.table(bench.tasks.map(({ name, result }) => ({ name, "median ms": Number(result.latency.p50.toFixed(1)) })));
