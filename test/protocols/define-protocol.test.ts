import { expect, onTestFinished, test, vi } from "vitest";
import { defineProtocol } from "../../src/protocols/define-protocol.ts";
import { post } from "../support/billed.ts";
import { createProject } from "../support/project.ts";
import { startServer } from "../support/server.ts";
import { calls, createCase } from "../support/trial.ts";

const DEFINITION = `{
  name: "acme",
  path: "/v3/talk",
  historyKey: "turns",
  readRequest: (body) => ({ model: body.engine, stream: body.live, tools: body.actions }),
  readMessage: (turn) => ({ role: turn.from, text: turn.says, toolCalls: turn.does }),
  readReply: (body) => ({ text: body.says, toolCalls: body.does, usage: body.spent, finishReason: body.end }),
  readEvents: (events) => ({ text: events.map(({ says }) => says).join(""), finishReason: events.at(-1).end }),
  writeReply: ({ text, toolCalls, usage, finishReason: end }, { stream }) =>
    stream ? [{ says: text, end }] : { says: text, does: toolCalls, spent: usage, end },
}`;
const definition = (await import(`data:text/javascript,export default ${encodeURIComponent(DEFINITION)}`)).default;

const AGENT = `
  const headers = { authorization: "Bearer " + process.env.ACME_KEY };
  const turns = [{ from: "user", says: "Go" }];
  for (;;) {
    const body = JSON.stringify({ engine: "m", turns, actions: [{ name: "look" }] });
    const { says, does = [] } = await (await fetch(process.env.ACME_URL + "/v3/talk", { method: "POST", headers, body })).json();
    if (does.length === 0) { console.log(says); break; }
    turns.push({ from: "assistant", does }, { from: "tool", says: "a cat" });
  }`;

test("a project's own protocol reads a program behind the gateway, and its cassette opens without it", async () => {
  const spent = { inputTokens: 90, outputTokens: 10 };
  const server = await startServer(({ body }, response) => {
    const reply =
      JSON.parse(body).turns.length === 1 ? { does: [{ name: "look", args: '{"at":"mat"}' }] } : { says: "A cat." };
    response.end(JSON.stringify({ ...reply, spent, end: "stop" }));
  });
  const project = createProject({
    "agent.mjs": AGENT,
    "acme.bench-case.ts": `
      import { expect } from "vitest";
      import { benchCase, commandHarness, defineProtocol } from "vitest-retread";

      const harness = commandHarness({
        command: ["node", import.meta.dirname + "/agent.mjs"],
        providers: { acme: { baseURL: "${server.url}", baseURLEnv: "ACME_URL", apiKeyEnv: "ACME_KEY" } },
        protocols: [defineProtocol(${DEFINITION})],
      });
      const check = ({ trajectory }) => {
        expect(trajectory).toCallTool("look", { at: "mat" }, { result: "a cat" });
        expect(trajectory).toRespondWith("A cat.");
      };
      benchCase("real", { harness, prompt: "Go" }, check);
      benchCase("scripted", { harness, prompt: "Go", script: [${JSON.stringify(calls("look", { at: "mat" }))}, "A cat."] }, check);`,
  });
  const recorded = await project.vitest([], { RETREAD_MODE: "record", ACME_KEY: "made-up-acme-4f9d2c7b" });
  expect(recorded.exitCode, recorded.output).toBe(0);
  expect(project.report().summary.tokensSpent).toBe(200);
  server.stop();
  const replayed = await project.vitest();
  expect(replayed.exitCode, replayed.output).toBe(0);
  const { stdout } = await project.retread(["inspect", "cassettes/real.json", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    unreadable: ["POST /v3/talk"],
    notes: ["The model calls to POST /v3/talk are left out: their protocol is unknown."],
  });
});

async function record(reply, changes = {}, request = {}) {
  const server = await startServer((_request, response) => response.end(reply));
  const subject = createCase({ checkReplay: false, protocols: [defineProtocol({ ...definition, ...changes })] });
  const agent = () =>
    post(`${server.url}/v3/talk`, { turns: [{ from: "user", says: "Go" }], ...request }).then(() => "Done.");
  return { ...(await subject.run("record", agent)), subject };
}

test("a stream is read, and a secret that is split across its events stays out of the cassette", async () => {
  vi.stubEnv("SHOP_API_KEY", "sk-ant-api03-0123456789abcdefghijklmnop");
  onTestFinished(() => void vi.unstubAllEnvs());
  const events = [{ says: "sk-ant-" }, { says: "api03-0123456789" }, { says: "abcdefghijklmnop", end: "stop" }];
  const { trajectory, subject } = await record(
    events.map((event) => `${JSON.stringify(event)}\n`).join(""),
    {},
    { live: true },
  );
  expect(trajectory.steps).toMatchObject([{ text: "sk-ant-api03-0123456789abcdefghijklmnop", finishReason: "stop" }]);
  expect(subject.text()).not.toMatch(/0123456789|abcdefgh/);
});

test.for(['{"error":{"message":"No."}}', '{"says":"Ha","end":"exploded"}'])("%s is a provider error", async (reply) => {
  expect((await record(reply)).failureClass).toBe("provider-error");
});

test.for([
  [(body) => body.missing.text, 'readReply of the protocol "acme" threw: Cannot read'],
  [() => ({ txt: "Hi" }), 'Did you mean "text"?'],
])("a reply that %s cannot read is saved, and the trajectory says why", async ([readReply, words]) => {
  const { trajectory, subject } = await record('{"says":"Hi"}', { readReply });
  expect(trajectory).toMatchObject({ steps: [], unreadable: [expect.stringContaining(words)] });
  expect(subject.text()).toContain('"says":"Hi"');
});

test.for(["readRequest", "readMessage"])("a faulty %s is bad configuration", async (member) => {
  expect(await record('{"says":"Hi"}', { [member]: () => ({ model: 7, role: "bot" }) })).toMatchObject({
    failureClass: "bad-configuration",
    message: expect.stringContaining(`What ${member} of the protocol "acme" returned is not valid`),
  });
});

test("a script needs writeReply", async () => {
  const protocols = [defineProtocol({ ...definition, writeReply: undefined })];
  const { message } = await createCase({ protocols, script: ["Hi"] }).run("replay", () =>
    post("http://127.0.0.1:9/v3/talk", {}),
  );
  expect(message).toContain('The protocol "acme" has no writeReply.');
});

test("a definition is checked", () => {
  expect(() => defineProtocol({ ...definition, readReply: undefined })).toThrow("readReply: is missing");
  expect(() => defineProtocol({ ...definition, name: "gemini" })).toThrow("Give yours another name");
});
