import { cpSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { clockAt } from "./clock.ts";

const OTHER_UUID = "0b9f6c1e-52a7-4d38-9e04-c3d1a87f25b6";
const MAIN_CALL = 'ask({ model: "large", temperature: 0, tools: offered, messages })';
const FINAL = "if (!message.tool_calls?.length) return message.content;";
const beforeAnswer = (code) => [FINAL, `if (!message.tool_calls?.length) { ${code}; return message.content; }`];
const HELLO = 'ask({ model: "small", messages: [{ role: "user", content: "Hello" }] })';

/** Each is `[text of the agent, its replacement, what the failure must mention]`. */
const CHANGES = {
  "system prompt reworded": ["You help travellers.", "You help pilots.", "pilots"],
  "system prompt gains a space": ["You help travellers.", "You help  travellers.", "messages[0]"],
  "system role renamed": ['role: "system"', 'role: "developer"', "developer"],
  "user prompt extended": ["content: prompt", 'content: prompt + " Be quick."', "Be quick"],
  "tool removed": ["Object.keys(tools).map", "Object.keys(tools).slice(0, -1).map", "tools"],
  "tool added": ["Object.keys(tools).map", '[...Object.keys(tools), "refund"].map', "refund"],
  "tools reordered": ["Object.keys(tools).map", "Object.keys(tools).reverse().map", "tools[0]"],
  "tool description changed": ["`Runs ${name}.`", "`Calls ${name}.`", "description"],
  "schema changed": ["required: []", 'required: ["reason"]', "required"],
  "temperature changed": ["temperature: 0", "temperature: 0.7", "temperature"],
  "setting added": ["temperature: 0", "temperature: 0, max_tokens: 50", "max_tokens"],
  "setting removed": ["temperature: 0, ", "", "temperature"],
  "model changed": ['model: "large"', 'model: "larger"', "larger"],
  "query added": ["{ signal }", '{ signal, query: { "api-version": "2" } }', "api-version"],
  "result changed by one": ["seats: 2", "seats: 3", "seats"],
  "price changed": ["fare: 129.5", "fare: 129.6", "129.6"],
  "result field dropped": [", fare: 129.5", "", "fare"],
  "wrong customer UUID": ["customer: CUSTOMER", `customer: "${OTHER_UUID}"`, OTHER_UUID],
  "wrong customer UUID beside a random one": ["owner: CUSTOMER", `owner: "${OTHER_UUID}"`, OTHER_UUID],
  "customer UUID made random": ["customer: CUSTOMER", "customer: randomUUID()", "customer"],
  "flight date moved": ["2031-05-20T09:30", "2031-05-21T09:30", "2031-05-21"],
  "flight time moved": ["2031-05-20T09:30", "2031-05-20T09:45", "09:45"],
  "flight on the day of recording moved": ['"2030-03-14"', '"2030-03-21"', "2030-03-21"],
  "due date moved beside a timestamp": ["2031-06-01", "2031-07-01", "2031-07-01"],
  "duration that is no test timing changed": ['"45ms"', '"50ms"', "50ms"],
  "field named like a test timing changed": ["duration_ms: 900", "duration_ms: 60", "60"],
  "fixed port changed": ["localhost:27017", "localhost:27018", "27018"],
  "random id made nil": [
    "opened.push(randomUUID())",
    'opened.push(opened[0] ? randomUUID() : "00000000-0000-0000-0000-000000000000")',
    "00000000",
  ],
  "timestamp replaced by a word": ["at: iso()", 'at: "never"', "never"],
  "two random ids made one": ["opened.push(randomUUID())", "opened.push(opened[0] ?? randomUUID())", "ticket"],
  "two random ids swapped": ["`Closed ${ticket}`", "`Closed ${opened.find((id) => id !== ticket)}`", "Closed"],
  "random id never opened": ["`Closed ${ticket}`", "`Closed ${randomUUID()}`", "Closed"],
  "test count changed": ["ℹ pass 3", "ℹ pass 2", "pass 2"],
  "text beside a random id changed": ["worker-3", "worker-4", "worker-4"],
  "file in the workspace changed": ["`Wrote ${path}`", "`Wrote ${workspace}/other.txt`", "other.txt"],
  "history truncated": [
    "tools: offered, messages",
    "tools: offered, messages: [messages[0], ...messages.slice(1).slice(-8)]",
    "messages",
  ],
  "old result edited": [
    "messages.push(message);",
    'messages.push(message); if (turn === 1) messages[3].content = "cut";',
    "messages[3]",
  ],
  "reply edited in the history": [
    "messages.push(message);",
    'messages.push({ ...message, content: "Sure." });',
    "Sure.",
  ],
  "results reordered": ["of message.tool_calls)", "of message.tool_calls.toReversed())", "messages[3]"],
  "result sent under another call": ["tool_call_id: call.id", "tool_call_id: message.tool_calls[0].id", "tool_call_id"],
  "early stop": ["turn < 10", "turn < 2", ""],
  "extra call": [...beforeAnswer(`await ${HELLO}`), ""],
  "extra call, failure swallowed": [...beforeAnswer(`await ${HELLO}.catch(() => {})`), ""],
  "last call repeated": [...beforeAnswer(`messages.pop(); await ${MAIN_CALL}`), ""],
  "sub-agent prompt changed": ["`Research ${topic}`", "`Study ${topic}`", "Study"],
  "sub-agent replaced by its answer": ['research("visas", 60)', '"Notes on visas"', ""],
  "sub-agent answers swapped": ["return [bags, visas]", "return [visas, bags]", "visas"],
  "HTTP query changed": ["city=OSL", "city=BGO", "BGO"],
  "HTTP body changed": ["days: 1", "days: 7", "days"],
  "HTTP method changed": ['method: "POST", body', 'method: "PUT", body', "PUT"],
  "expiry in 1970": ["new Date(Date.now() + HOUR)", "new Date(0)", "1970"],
  "expiry a minute early": ["Date.now() + HOUR", "Date.now() + HOUR - 60_000", "expires"],
  "due date 60 days off": ["+ 30 * 24 * HOUR", "- 30 * 24 * HOUR", "invoice"],
  "today became tomorrow": [
    "iso().slice(0, 10)",
    "new Date(Date.now() + 24 * HOUR).toISOString().slice(0, 10)",
    "Today",
  ],
  "short id became undefined": ['randomBytes(5).toString("hex")', "undefined", "undefined"],
  "short id became a word": ['randomBytes(5).toString("hex")', '"guestuser"', "guestuser"],
  "fixed port that looks assigned changed": ["localhost:54321", "localhost:54322", "54322"],
  "schema's properties reordered": ["{ reasoning: text, answer: text }", "{ answer: text, reasoning: text }", "order"],
  "beta header dropped": [/"anthropic-beta": "[^"]*"/, "", "anthropic-beta"],
  "provider's key dropped": ['"anthropic-beta"', 'authorization: null, "anthropic-beta"', "authorization"],
  "Authorization dropped": [/authorization: "Bearer [^"]*",/, "", "authorization"],
  "Authorization in another scheme": ['"Bearer ', '"Basic ', "Basic"],
  "tenant header changed": ['"x-tenant": "north"', '"x-tenant": "south"', "south"],
  "opaque account header changed": ["acct_1Hq73JdK1sP09xWv", "acct_1Hq73JdK1sP09xWw", "stripe-account"],
  "content type dropped": ['"content-type": "application/json",', "", "content-type"],
  "delete before backup": ["of [list, backUp, wipe]", "of [list, wipe, backUp]", "came before POST"],
  "read after the delete": ["of [list, backUp, wipe]", "of [backUp, wipe, list]", "came before GET"],
  "paying before approval": ["of [approve, pay]", "of [pay, approve]", "tool pay came before"],
  "call sent just after the harness returned": [
    ...beforeAnswer('setTimeout(() => send("DELETE", "/orders/7").catch(() => {}), 30)'),
    "/orders/7",
  ],
  "HTTP call replaced by its answer": [/await fetch\(.*query\);/, 'new Response("Rain");', "weather"],
};

/** Every run also has a new workspace, new UUIDs that the model repeats, new hex and base64 ids, and new timestamps. */
const HARMLESS = {
  unchanged: ["Gave up.", "Gave up."],
  "key order": [MAIN_CALL, 'ask({ messages, tools: offered, temperature: 0, model: "large" })'],
  "nested key order": ['{ role: "user", content: prompt }', '{ content: prompt, role: "user" }'],
  "JSON layout of a tool's request": ["JSON.stringify({ days: 1 })", "JSON.stringify({ days: 1 }, null, 2)"],
  "JSON layout": [
    "maxRetries: 0",
    "maxRetries: 0, fetch: (url, init) => fetch(url, { ...init, body: JSON.stringify(JSON.parse(init.body), null, 2) })",
  ],
  "sub-agent order": ['research("bags", 0), research("visas", 60)', 'research("bags", 60), research("visas", 0)'],
  "a test runner's timings": ["41.52", "1207.9"],
  "another header": ["defaultHeaders: {", 'defaultHeaders: { "x-trace": randomUUID(), "x-sdk-version": "9",'],
  "another key": ["maxRetries: 0", 'maxRetries: 0, apiKey: "another-dummy-key"'],
  "another origin": ["maxRetries: 0", 'maxRetries: 0, baseURL: process.env.WORLD_URL + "/v1"'],
  "a log line that reads the time": ["const content =", "void Date.now(); const content ="],
  "a slower tool": ["const content =", "await sleep(25); const content ="],
  "a refactoring": [/opened/g, "tickets"],
};

/** A scripted model that works only from the request, and repeats the workspace and the tickets that it is given. */
function model({ model: name, system, turns }) {
  if (name === "small") return `Notes on ${turns[0].text.split(" ")[1]}`;
  const use = (...calls) => ({ toolCalls: calls.map(([tool, args = {}]) => ({ name: tool, args })) });
  const [first, second] = turns.flatMap((turn) => /"ticket":"([^"]+)"/.exec(turn.result ?? "")?.[1] ?? []);
  const note = { path: `${system.split("Folder: ")[1]}/note.txt`, text: `Ticket ${second}` };
  return [
    use(["find_booking"], ["find_return"], ["open_ticket"], ["open_ticket"]),
    use(["close_ticket", { ticket: first }], ["write_note", note]),
    use(["run_tests"], ["trace"], ["weather"], ["delegate"], ["invoice"], ["clean_up"], ["settle"]),
    `Ticket ${second} is still open.`,
  ][turns.filter((turn) => turn.role === "assistant").length];
}

const slug = (name) => name.toLowerCase().replace(/\W+/g, "-");
const caseFile = (names) => `
  import { readFileSync } from "node:fs";
  import { expect } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";
  for (const id of ${JSON.stringify(names.map(slug))}) {
    const { run } = await import("./agents/" + id + ".mjs");
    benchCase(id, { harness: defineHarness({ name: "airline", run }), prompt: "Change my flight." }, ({ trajectory }) => {
      if (${names.includes("unchanged")}) {
        const [first, second] = trajectory.toolCalls.filter((call) => call.name === "open_ticket").map((call) => JSON.parse(call.result).ticket);
        expect(trajectory.toolCalls.find((call) => call.name === "close_ticket").result).toBe("Closed " + first);
        expect(readFileSync(trajectory.workspace + "/note.txt", "utf8")).toBe("Ticket " + second);
        expect(trajectory.finalResponse).toBe("Ticket " + second + " is still open.");
      }
    });
  }`;

test("every change to the harness is caught, and no harmless variation is", { timeout: 600_000 }, async () => {
  const source = readFileSync(new URL("airline-agent.mjs", import.meta.url), "utf8");
  const edits = Object.entries({ ...CHANGES, ...HARMLESS });
  const project = createProject({
    "changes.bench-case.ts": caseFile(Object.keys(CHANGES)),
    "harmless.bench-case.ts": caseFile(Object.keys(HARMLESS)),
    ...Object.fromEntries(edits.map(([name]) => [`agents/${slug(name)}.mjs`, source])),
  });
  const provider = await startProvider(model);
  const world = await startServer((_request, response) => response.end("Rain"));
  const env = { ...provider.env, WORLD_URL: world.url, TZ: "UTC", ...clockAt("2030-03-14T12:00:00Z") };

  const recording = await project.vitest([], { ...env, RETREAD_MODE: "record", OPENAI_API_KEY: "dummy-key" });
  expect(recording.exitCode, recording.output).toBe(0);
  const served = () => provider.requests.length + world.requests.length;
  const servedWhenRecording = served();

  for (const [name, [from, to]] of edits) {
    if (name !== "unchanged") project.edit(`agents/${slug(name)}.mjs`, from, () => to);
  }
  const mutated = await project.vitest([], env);
  const results = new Map(project.report().cases.map((result) => [result.id, result]));
  for (const [name, [, , mention]] of Object.entries(CHANGES)) {
    const { status, failureClass, message } = results.get(slug(name));
    expect
      .soft([status, failureClass, message], name)
      .toEqual(["failed", "divergence", expect.stringContaining(mention)]);
  }
  for (const name of Object.keys(HARMLESS)) {
    const { status, message, baseline } = results.get(slug(name));
    expect.soft([status, message, baseline?.state], name).toEqual(["passed", undefined, "same"]);
  }
  expect(mutated.exitCode).toBe(1);

  const moved = createProject();
  cpSync(project.root, moved.root, {
    recursive: true,
    filter: (path) => !/node_modules|\.retread/.test(path.slice(project.root.length)),
  });
  const elsewhere = {
    "another folder": { where: moved },
    "another time zone": { changed: { TZ: "Pacific/Kiritimati" } },
    "the next day": { changed: clockAt("2030-03-15T08:00:00Z") },
    "another folder, time zone and year": {
      where: moved,
      changed: { TZ: "America/Los_Angeles", ...clockAt("2032-12-01T03:00:00Z") },
    },
  };
  for (const [name, { where = project, changed }] of Object.entries(elsewhere)) {
    const { exitCode, output } = await where.vitest(["harmless"], { ...env, ...changed, CI: "1" });
    expect.soft(exitCode, `${name}\n${output}`).toBe(0);
    expect.soft(where.report().summary.passed, name).toBe(Object.keys(HARMLESS).length);
  }
  expect(served()).toBe(servedWhenRecording);
});
