// The same case of ten tool calls, with one feature at a time.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { benchCase, defineHarness, rubricJudge, serverHarness, simulatedUser, verify } from "vitest-retread";
import { settings } from "./ask.mjs";
import { answer, lookUp, modelNamed } from "./support-agent.mjs";

const said = (content) => ({ role: "user", content });
const withTool = (toolOf) =>
  defineHarness({ name: "support", run: (context) => answer([said(context.prompt)], toolOf(context)) });
const noting = (note) => withTool(() => (args) => lookUp(args, note()));

async function converse({ prompt, user }) {
  const messages = [];
  for (let turn = prompt; turn !== undefined; turn = await user.reply(await answer(messages)))
    messages.push(said(turn));
}

const FEATURES = {
  none: () => ({}),
  matchers: () => ({
    check({ trajectory }) {
      expect(trajectory).toCallTool("look_up", { page: 9 });
      expect(trajectory).toMatchTrajectory(Array(10).fill("look_up"), { mode: "unordered" });
      expect(trajectory).toMakeProgress();
    },
  }),
  scorers: () => ({ expected: "Done.", scorers: { same: ({ output, expected }) => Number(output === expected) } }),
  judge: () => ({
    check: ({ trajectory }) =>
      verify.external(trajectory, rubricJudge({ rubric: "It looked.", model: modelNamed("judge") })),
  }),
  "simulated user": () => ({
    harness: defineHarness({ name: "support", run: converse }),
    user: simulatedUser({ goal: "Change a flight.", model: modelNamed("user"), maxTurns: 2 }),
  }),
  fault: () => ({ faults: [{ step: 2, status: 500 }] }),
  "secret in each result": () => ({ harness: noting(() => process.env.BOOKING_API_TOKEN) }),
  "personal data": () => ({ harness: noting(() => "ada@example.com"), redact: [/[\w.]+@[\w.]+\.com/] }),
  "new id and time in each result": () => ({ harness: noting(() => `${randomUUID()} ${new Date().toISOString()}`) }),
  "replayed tool": () => ({ harness: withTool(({ tool }) => tool("look_up", lookUp, { replay: true })) }),
  files: () => ({
    harness: withTool(({ workspace }) => (args) => {
      writeFileSync(`${workspace}/page-${args.page}.json`, lookUp(args));
      return "Saved.";
    }),
  }),
  server: () => ({
    harness: serverHarness({
      name: "support",
      command: [process.execPath, `${import.meta.dirname}/support-server.mjs`],
      request: ({ url, messages }) => fetch(url, { method: "POST", body: JSON.stringify(messages) }),
    }),
  }),
};

const { check, ...options } = { harness: withTool(() => lookUp), ...FEATURES[settings.feature]() };

export function defineCases(ids) {
  for (const id of ids) benchCase(id, { prompt: `Change booking ${id}.`, ...options }, check);
}
