import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { actionOf } from "../../src/probe/action.ts";
import { needsRound } from "../../src/probe/rounds.ts";
import { sampleSteps } from "../../src/probe/sample.ts";
import { probeVerdict } from "../../src/probe/verdict.ts";
import { startServer } from "../support/server.ts";
import { createTauProject, workloadUrl } from "./tau.ts";

const { runs, reply } = await import(workloadUrl);
const RUNS = Number(process.env.RETREAD_SIMULATIONS ?? 200);
const [STRAYS, MOVES] = [0.1, 0.2];

/** A seeded number from 0 to 1. */
const chance = (...seed) => createHash("md5").update(seed.join()).digest().readUInt32BE() / 2 ** 32;
const call = (name, args = {}) => actionOf({ toolCalls: [{ name, args }] });

const steps = runs.flatMap(({ traj }, run) =>
  traj.flatMap(({ role, tool_calls = [] }, message) => {
    if (role !== "assistant") return [];
    const toolCalls = (tool_calls ?? []).map(({ function: f }) => ({ name: f.name, args: JSON.parse(f.arguments) }));
    const tokens = JSON.parse(reply(run, message, false)).usage.total_tokens;
    return { id: `tau-${run}`, key: `${run}:${message}`, usual: actionOf({ toolCalls }), tokens };
  }),
);
const recordingTokens = steps.reduce((sum, { tokens }) => sum + tokens, 0);

/** One probe of a scripted model, which strayed while it was recorded too. */
function simulate(seed, { stray, isMoved }) {
  let [draws, tokens] = [0, 0];
  const random = () => chance(seed, "draw", draws++);
  const asked = sampleSteps(steps, { seed }).map((step) => {
    const answer = (usual) => (random() < STRAYS ? stray(random) : usual);
    const seen = { id: step.id, recorded: answer(step.usual), rounds: [] };
    while (needsRound(seen)) {
      const edited = isMoved(chance(seed, step.key), random) ? call("other") : step.usual;
      seen.rounds.push({ control: answer(step.usual), current: answer(edited) });
      tokens += 2 * step.tokens;
    }
    return seen;
  });
  return { verdict: probeVerdict(asked, seed).verdict, cost: tokens / recordingTokens };
}

const STRAYING = {
  anywhere: (random) => call("stray", { to: random() }),
  "to the action that the edit leads to": () => call("other"),
};

test.for(Object.entries(STRAYING))("probe tells an edit from a scripted model that strays %s", ([name, stray]) => {
  const measure = (isMoved) => {
    const results = Array.from({ length: RUNS }, (_, seed) => simulate(seed, { stray, isMoved }));
    const costs = results.map(({ cost }) => cost).sort((a, b) => a - b);
    const found = results.filter(({ verdict }) => verdict === "changed").length / RUNS;
    return { found, medianCost: costs[RUNS >> 1], mostCost: costs.at(-1) };
  };
  const [edit, none] = [measure((ofStep) => ofStep < MOVES), measure(() => false)];
  const diffuse = measure((_, random) => random() < MOVES);
  console.log(name, { edit, none, diffuse });
  expect(edit.found).toBeGreaterThanOrEqual(0.9);
  expect(none.found).toBeLessThanOrEqual(0.05);
  expect(Math.max(edit.mostCost, none.mostCost)).toBeLessThanOrEqual(0.1);
});

test("probe finds that edit through the real harness, for a tenth of the recording's tokens", async () => {
  let [calls, tokens] = [0, 0];
  const isMoved = (run, message) => chance("moved", run, message) < MOVES;
  const provider = await startServer(({ body }, response) => {
    const { user, messages } = JSON.parse(body);
    const answer = JSON.parse(reply(Number(user), messages.length, false));
    const isEdited = messages[0].content.endsWith("Be brief.");
    const name =
      chance("stray", calls++) < STRAYS ? `stray_${calls}` : isEdited && isMoved(user, messages.length) && "other";
    if (name)
      answer.choices[0].message = {
        role: "assistant",
        tool_calls: [{ id: "1", type: "function", function: { name, arguments: "{}" } }],
      };
    tokens += answer.usage.total_tokens;
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  const project = createTauProject();
  expect((await project.record()).exitCode).toBe(0);
  const recorded = project.report().summary.tokensSpent;
  project.edit("tau.ts", "const client", 'for (const { traj } of runs) traj[0].content += " Be brief.";\nconst client');

  const { stdout, output } = await project.retread(["probe", "--json"], {
    OPENAI_BASE_URL: `${provider.url}/v1`,
    OPENAI_API_KEY: "dummy",
  });
  expect(stdout, output).not.toBe("");
  const report = JSON.parse(stdout);
  const moved = report.steps.filter((step) => step.moved);
  console.log(
    `${calls} calls, ${((100 * tokens) / recorded).toFixed(1)}% of the recording's tokens, ${moved.length} steps moved`,
  );
  expect(report).toMatchObject({ verdict: "changed", tokensSpent: tokens, doubts: [] });
  expect(tokens / recorded).toBeLessThanOrEqual(0.1);
  expect(moved.filter(({ current }) => current.includes("other({})")).length).toBeGreaterThan(0.8 * moved.length);
});
