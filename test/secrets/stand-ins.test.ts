import { createSign, generateKeyPairSync, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Secrets } from "../../src/secrets/secrets.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { calls, createCase, lastResult, toolLoop } from "../support/trial.ts";

afterEach(() => vi.unstubAllEnvs());

const [ONE, OTHER, THIRD] = ["Kq83hZx02LmPw7Rt5Vb1", "Jd47sNc91XyGh3Tz8Qe6", "Bf62wUr05AeMk9Ln4Cs7"];
const answering = (body) => startServer((_request, response) => response.end(JSON.stringify(body)));

test.for([" ; ", "/raw/"])("a fresh id may follow a secret in Base64, after %j", async (between) => {
  vi.stubEnv("SHOP_TOKEN", ONE);
  const { run } = createCase({ script: ["Done."] });
  const letters = ["a", "b", "c", "d"];
  const agent = (key) => () =>
    toolLoop({}, { prompt: btoa(`user:${key}!!`) + between + letters.shift() + randomUUID().slice(1) });
  expect((await run("record", agent(ONE))).message).toBeUndefined();
  expect((await run("replay", agent(ONE))).message).toBeUndefined();
  expect((await run("replay", agent(OTHER))).failureClass).toBe("divergence");
});

describe("another value in a secret's place is a divergence", () => {
  const SENDERS = {
    "a bearer token": (url, key) => fetch(url, { headers: { authorization: `Bearer ${key}` } }),
    "a header": (url, key) => fetch(url, { headers: { "x-api-key": String(key) } }),
    "a basic password": (url, key) => fetch(url, { headers: { authorization: `Basic ${btoa(`bob:${key}`)}` } }),
    "a cookie": (url, key) => fetch(url, { headers: { cookie: `theme=dark; sid=${key}` } }),
    "a query": (url, key) => fetch(`${url}/?api_key=${key}`),
    "a member": (url, key) => fetch(url, { method: "POST", body: JSON.stringify({ password: String(key) }) }),
    "a text": (url, key) => fetch(url, { method: "POST", body: `Log in with token=${key} please` }),
  };

  test.for(
    Object.keys(SENDERS).flatMap((place) => [
      [place, "a variable"],
      [place, "the source"],
    ]),
  )("%s, from %s", async ([place, source]) => {
    const world = await answering({});
    const { run, text } = createCase();
    const agent = (key) => async () => (await SENDERS[place](world.url, key())).status;
    const right = () => (source === "a variable" ? process.env.SHOP_TOKEN : ONE);
    if (source === "a variable") vi.stubEnv("SHOP_TOKEN", ONE);
    expect((await run("record", agent(right))).message).toBeUndefined();
    expect(text()).not.toContain(ONE);

    vi.stubEnv("SHOP_TOKEN", undefined).stubEnv("BANK_TOKEN", OTHER);
    expect((await run("replay", agent(right))).message).toBeUndefined();
    expect(process.env.SHOP_TOKEN).toBeUndefined();
    for (const wrong of [undefined, null, "", OTHER]) {
      const { failureClass, message } = await run(
        "replay",
        agent(() => wrong),
      );
      expect([wrong, failureClass]).toEqual([wrong, "divergence"]);
      expect(message).not.toContain(OTHER);
    }
  });

  test("two credentials from outside the project may both change, but not change places or become one", async () => {
    const world = await answering({});
    const agent =
      (...keys) =>
      async () => {
        for (const [index, key] of keys.entries()) await fetch(`${world.url}/${index}?api_key=${key}`);
      };
    const { run } = createCase();
    await run("record", agent(ONE, OTHER, ONE));
    const outcomes = [];
    for (const keys of [
      [THIRD, OTHER, THIRD],
      [OTHER, ONE, OTHER],
      [THIRD, THIRD, THIRD],
      [ONE, OTHER, THIRD],
    ])
      outcomes.push((await run("replay", agent(...keys))).status);
    expect(outcomes).toEqual(["passed", "failed", "failed", "failed"]);
  });
});

describe("a constant that is hidden", () => {
  async function recorded(value, send, options) {
    const world = await answering({});
    const made = createCase({ redact: [/\w+@\w+\.com/], ...options });
    vi.stubEnv("XDG_CONFIG_HOME", join(made.root, "../settings"));
    writeFileSync(join(made.root, "agent.js"), `export const value = "${value}";`);
    const run = (mode, sent) => made.run(mode, async () => (await send(world.url, sent)).status);
    expect((await run("record", value)).message).toBeUndefined();
    expect(made.text()).not.toContain(value);
    return { ...made, run };
  }
  const asMember = (url, password) => fetch(url, { method: "POST", body: JSON.stringify({ password }) });

  test.for([
    ["a key", ONE, OTHER, (url, key) => fetch(url, { headers: { authorization: `Bearer ${key}` } })],
    [
      "a basic password",
      "hunter2x9",
      "hunter3x9",
      (url, key) => fetch(url, { headers: { authorization: `Basic ${btoa(`bob:${key}`)}` } }),
    ],
    ["a short password", "s3cret", "s4cret", asMember],
    ["personal data", "ada@shop.com", "bob@shop.com", (url, body) => fetch(url, { method: "POST", body })],
  ])("cannot change: %s", async ([, value, other, send]) => {
    for (const checkReplay of [true, false]) {
      const { run } = await recorded(value, send, { checkReplay });
      expect(await run("replay", value)).toMatchObject({ status: "passed", notes: [] });
      const { failureClass, message } = await run("replay", other);
      expect([failureClass, message.includes(other)]).toEqual(["divergence", false]);
      expect((await run("heal", other)).message).toBeUndefined();
      expect((await run("replay", other)).message).toBeUndefined();
    }
  });

  test("has a mark that only its key can check, and a run without the key says so", async () => {
    const [first, second] = [await recorded("s3cret", asMember), await recorded("s3cret", asMember)];
    const [one, other] = [first, second].map(({ text }) => JSON.parse(text()).secrets.names["secret-1"]);
    expect([one.mark, one.keyedMark.slice(6) === other.keyedMark.slice(6)]).toEqual([undefined, false]);
    expect(await first.run("replay", "s3cret")).toMatchObject({
      status: "passed",
      hasUncheckedConstants: true,
      notes: [expect.stringContaining("secret-1, only the length was compared")],
    });
    expect((await first.run("replay", "s3crets")).failureClass).toBe("divergence");
    vi.stubEnv("RETREAD_MARK_KEY", THIRD);
    expect((await first.run("replay", "s3cret")).failureClass).toBe("inconclusive");
    vi.stubEnv("RETREAD_MARK_KEY", readFileSync(join(first.root, "../settings/retread/mark-key"), "utf8"));
    expect((await first.run("replay", "s3cret")).message).toBeUndefined();
    expect((await first.run("replay", "s4cret")).failureClass).toBe("divergence");
  });

  test("is none if each run makes it anew, or it comes from an ignored file", async () => {
    const world = await answering({});
    const { root, run } = createCase({ redact: [/[\w-]+@\w+\.com/] });
    writeFileSync(join(root, ".gitignore"), "local.json\n");
    writeFileSync(join(root, "local.json"), JSON.stringify(ONE));
    const agent = (key) => async () =>
      (await fetch(`${world.url}/?api_key=${key}`, { method: "POST", body: `${randomUUID()}@shop.com` })).status;
    await run("record", agent(ONE));
    expect(await run("replay", agent(OTHER))).toMatchObject({ status: "passed", notes: [] });
  });
});

test("a host in allowHosts is sent no stand-in", async () => {
  const [world, own] = [await answering({}), await answering({})];
  const { run } = createCase({ allowHosts: [new URL(own.url).host] });
  const agent = async () => {
    for (const { url } of [world, own]) await fetch(url, { headers: { "x-api-key": process.env.SHOP_TOKEN } });
  };
  vi.stubEnv("SHOP_TOKEN", ONE);
  expect((await run("record", agent)).message).toBeUndefined();
  vi.unstubAllEnvs();
  expect((await run("replay", agent)).message).toContain(
    "only a stand-in for SHOP_TOKEN, and a host that is not replayed",
  );
  expect(new Set(own.requests.map(({ headers }) => headers["x-api-key"]))).toEqual(new Set([ONE]));
});

test("a case that is replayed in a paid run reads no key, and a client that it built can still go live", async () => {
  vi.stubEnv("OPENAI_API_KEY", ONE).stubEnv("HF_TOKEN", OTHER);
  const [provider, hub] = [await startProvider(() => "Done."), await answering({})];
  let held;
  const agent = async () => {
    held ??= { apiKey: process.env.OPENAI_API_KEY, all: JSON.stringify(process.env) };
    await fetch(hub.url, { headers: { authorization: `Bearer ${process.env.HF_TOKEN}` } });
    return toolLoop({}, { url: provider.url, client: { apiKey: held.apiKey } });
  };
  const { run } = createCase();
  await run("record", agent);
  held = undefined;
  expect((await run("replay", agent, { identity: { isInPaidRun: true } })).message).toBeUndefined();
  expect([ONE, OTHER].filter((key) => held.all.includes(key))).toEqual([]);
  expect(structuredClone(process.env).OPENAI_API_KEY).toBe(ONE);
  expect((await run("live", agent)).message).toBeUndefined();
  expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${ONE}`, `Bearer ${ONE}`]);
});

test("a short password is hidden in its own field alone", async () => {
  const world = await answering({});
  vi.stubEnv("SHOP_PASSWORD", "ada");
  const { run, text } = createCase();
  const agent = async () =>
    (
      await fetch(world.url, {
        method: "POST",
        body: JSON.stringify({ user: "ada", password: process.env.SHOP_PASSWORD }),
      })
    ).status;
  await run("record", agent);
  expect(text()).toContain('{"user":"ada","password":"[retread:secret SHOP_PASSWORD]"}');
  expect(JSON.parse(text()).secrets.variables).toEqual({ SHOP_PASSWORD: "[retread:secret SHOP_PASSWORD]" });
  vi.unstubAllEnvs();
  expect((await run("replay", agent)).message).toBeUndefined();
});

test("a JSON Web Token keeps its claims, but not its signature or the personal data in it", async () => {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const token = `${part({ alg: "HS256" })}.${part({ email: "ada@example.com", exp: 4102444800 })}.${ONE}`;
  const world = await answering({ access_token: token, email: "ada@example.com" });
  const { roundTrip, text } = createCase({ redact: [/[\w.]+@example\.com/] });
  const seen = [];
  await roundTrip(async () => {
    const { access_token, email } = await (await fetch(world.url)).json();
    const claims = JSON.parse(Buffer.from(access_token.split(".")[1], "base64url"));
    seen.push({ ...claims, isSame: claims.email === email });
    await fetch(`${world.url}/me`, { headers: { authorization: `Bearer ${access_token}` } });
  }, [world]);
  expect(seen.at(-1)).toEqual({
    email: expect.stringMatching(/^(?!ada)[a-z]{3}@example\.com$/),
    exp: 4102444800,
    isSame: true,
  });
  for (const hidden of [ONE, "ada@", token.split(".")[1]]) expect(text()).not.toContain(hidden);
});

test("stand-ins can be parsed as the originals were", async () => {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const variables = {
    SIGNING_KEY: privateKey.export({ type: "pkcs8", format: "pem" }),
    TENANT_SECRET: randomUUID(),
    GITHUB_TOKEN: `ghp_${ONE}${OTHER}`,
    DATABASE_URL: `postgres://app:${THIRD}%21@db/shop`,
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const agent = () => {
    const { SIGNING_KEY, TENANT_SECRET, GITHUB_TOKEN, DATABASE_URL } = process.env;
    createSign("sha256").update("a").sign(SIGNING_KEY);
    expect(TENANT_SECRET).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
    expect(GITHUB_TOKEN).toMatch(/^ghp_\w{40}$/);
    const { host, password } = new URL(DATABASE_URL);
    return toolLoop({}, { prompt: JSON.stringify([SIGNING_KEY.trim(), TENANT_SECRET, GITHUB_TOKEN, host, password]) });
  };
  const { run, text } = createCase({ script: ["Done."] });
  expect((await run("record", agent)).message).toBeUndefined();
  for (const hidden of [ONE, THIRD, variables.TENANT_SECRET, variables.SIGNING_KEY.split("\n")[2]])
    expect(text()).not.toContain(hidden);
  vi.unstubAllEnvs();
  expect((await run("replay", agent)).message).toBeUndefined();
});

test("a missing .env file is supplied, with only the lines that the recording shows", async () => {
  const { root, run, text } = createCase({ script: ["Done."], workspaceTemplate: "template" });
  mkdirSync(join(root, "template"));
  writeFileSync(join(root, "template/README.md"), "A shop.");
  writeFileSync(join(root, "template/.env"), `REGION=eu-west\nOFFICE=floor-seven\nDB_PASSWORD=${ONE}\n`);
  const agent = ({ workspace }) =>
    toolLoop({}, { prompt: readFileSync(join(workspace, ".env"), "utf8").replace(/OFFICE.*\n/, "") });
  const recorded = await run("record", agent);
  expect(text()).not.toContain("floor-seven");
  rmSync(join(root, "template/.env"));
  const replayed = await run("replay", agent);
  expect([replayed.message, replayed.behaviour]).toEqual([undefined, recorded.behaviour]);
});

test.for([
  "postgres://app:s3cr3t-Pw81x@localhost/app",
  "Authorization: Bearer abcdef1234567890abcdef",
  'const API_KEY = "k3y-f0r-th3-t3sts";',
  "AKIAIOSFODNN7EXAMPLE",
  "sk-proj-abc123def456ghi789jkl012",
  "sk-your-api-key-goes-here-123456",
])("the model's own sample is replayed as it is: %s", async (sample) => {
  const script = [calls("write", { content: sample }), `I wrote ${sample}`];
  const agent = ({ workspace }) =>
    toolLoop({ write: ({ content }) => writeFileSync(join(workspace, "a.js"), content) });
  const check = ({ workspace, finalResponse }) => {
    expect(readFileSync(join(workspace, "a.js"), "utf8")).toBe(sample);
    expect(finalResponse).toBe(`I wrote ${sample}`);
  };
  await createCase({ script }).roundTrip(agent, [], { check });
});

test.for(
  [
    ["SONAR_PROJECT_KEY", "acme-shop-web-front"],
    ["SHOP_API_KEY", "acme-shop"],
    ["JIRA_KEY", "PAYMENTS"],
    ["DB_PASSWORD", "sunshine"],
  ].flatMap((variable) =>
    [
      [true, false],
      [false, true],
      [true, true],
    ].map((isSet) => [...variable, ...isSet]),
  ),
)(
  "%s=%s changes no result (set when recording: %s, in the replay: %s)",
  async ([name, word, whenRecording, inReplay]) => {
    const { run } = createCase({ script: [`Welcome to ${word}!`] });
    const check = ({ finalResponse }) => expect(finalResponse).toBe(`Welcome to ${word}!`);
    for (const [mode, isSet] of [
      ["record", whenRecording],
      ["replay", inReplay],
    ]) {
      vi.stubEnv(name, isSet ? word : undefined);
      const { message, behaviour } = await run(mode, () => toolLoop({}), { check });
      expect([message, behaviour.finalResponse]).toEqual([undefined, `Welcome to ${word}!`]);
    }
  },
);

test("an ordinary word that is sent as a key is hidden there, and stays in the answer", async () => {
  const world = await answering({});
  const { run, text } = createCase({ script: ["Expect sunshine."] });
  const agent = async () => {
    await fetch(`${world.url}/?api_key=${process.env.WEATHER_API_KEY}`);
    return toolLoop({}, { prompt: "Any sunshine?" });
  };
  for (const [mode, key] of [
    ["record", "sunshine"],
    ["replay", undefined],
    ["replay", "sunshine"],
    ["replay", ONE],
  ]) {
    vi.stubEnv("WEATHER_API_KEY", key);
    const { message, behaviour } = await run(mode, agent);
    expect([message, behaviour.finalResponse]).toEqual([undefined, "Expect sunshine."]);
  }
  expect(text()).toContain('"api_key":"[retread:secret WEATHER_API_KEY]"');
});

test("a secret that the source holds replays without the variable that held it too", async () => {
  const secret = `${ONE}"/${OTHER}`;
  const agent = () => toolLoop({}, { prompt: JSON.stringify([secret, encodeURIComponent(secret)]) });
  const { run, text } = createCase({ script: ["Done."] });
  vi.stubEnv("SHOP_TOKEN", secret);
  await run("record", agent);
  expect(text()).not.toContain(ONE);
  vi.unstubAllEnvs();
  expect((await run("replay", agent)).message).toBeUndefined();
});

test("a secret among a program's own variables replays, though no variable of this process holds it", async () => {
  const agent = ({ runtime }) => {
    runtime.secrets.addEnvironment({ SHOP_TOKEN: "open-sesame" });
    return toolLoop({}, { prompt: "Say open-sesame twice" });
  };
  const { roundTrip, text } = createCase({ script: ["Done."] });
  await roundTrip(agent);
  expect(text()).not.toContain("sesame");
});

test("personal data is stored as names, one for each value", async () => {
  const world = await answering([{ email: "ada@example.com", phone: "555-0142" }, { email: "bob@example.org" }]);
  const agent = (index) => async () => {
    const people = await (await fetch(world.url)).json();
    return toolLoop(
      { find: () => `${people[index].email}\n${btoa(JSON.stringify(people))}` },
      { prompt: "From eve@example.net" },
    );
  };
  const { run, text } = createCase({ script: [calls("find"), (request) => `Write to ${lastResult(request)}`] });
  const more = { harness: { redact: [/[\w.]+@[\w.]+/] }, settings: { redact: [String.raw`\d{3}-\d{4}`] } };
  const { trajectory: _, ...recorded } = await run("record", agent(0), more);
  expect(recorded.message).toBeUndefined();
  expect(text() + JSON.stringify(recorded)).not.toMatch(/ada@|bob@|eve@|555-0142/);
  const replayed = await run("replay", agent(0), more);
  expect([replayed.message, replayed.behaviour]).toEqual([undefined, recorded.behaviour]);
  expect((await run("replay", agent(1), more)).failureClass).toBe("divergence");
});

test("personal data in the records of a stream stays apart", async () => {
  const lines = ["ada@example.com", "bob@example.org"].map((email) => `${JSON.stringify({ email })}\n`);
  const world = await startServer((_request, response) =>
    response.writeHead(200, { "content-type": "application/x-ndjson" }).end(lines.join("")),
  );
  const { replayed } = await createCase({ redact: [/[\w.]+@[\w.]+/] }).roundTrip(
    async () => (await fetch(world.url)).text(),
    [world],
  );
  expect(replayed.behaviour.finalResponse).toBe(
    [1, 2].map((n) => `{"email":"[retread:secret personal-${n}]"}\n`).join(""),
  );
});

describe("heal", () => {
  async function recorded(keyOf) {
    const world = await answering({ access_token: ONE });
    const provider = await startProvider(() => "Done.");
    const agent = (prompt) => async () => {
      const key = await keyOf(world.url);
      await toolLoop({}, { prompt: `${prompt} ${key}`, url: provider.url });
      await fetch(`${world.url}/orders`, { method: "POST", headers: { authorization: `Bearer ${key}` } });
    };
    const { run, text } = createCase();
    expect((await run("record", agent("Go"))).message).toBeUndefined();
    const sent = () => world.requests.length + provider.requests.length;
    return { heal: (prompt) => run("heal", agent(prompt)), text, sent, world };
  }

  test("stops before it pays when a variable is missing, and goes on with the real one", async () => {
    vi.stubEnv("SHOP_TOKEN", OTHER);
    const { heal, text, sent, world } = await recorded(() => process.env.SHOP_TOKEN);
    vi.unstubAllEnvs();
    const before = sent();
    expect((await heal("Go")).message).toBeUndefined();
    expect((await heal("Run")).message).toContain("Its recording needs SHOP_TOKEN, and this run has only a stand-in.");
    expect(sent()).toBe(before);
    vi.stubEnv("SHOP_TOKEN", THIRD);
    expect((await heal("Run")).message).toBeUndefined();
    expect(world.requests.at(-1).headers.authorization).toBe(`Bearer ${THIRD}`);
    expect(text()).not.toContain(THIRD);
  });

  test("logs in again for a token that was only replayed, and repeats nothing else", async () => {
    const tokens = [ONE, OTHER];
    const world = await startServer(({ url }, response) =>
      response.end(JSON.stringify(url === "/login" ? { access_token: tokens.shift() } : {})),
    );
    const provider = await startProvider(() => "Done.");
    const agent = (prompt) => async () => {
      const { access_token } = await (await fetch(`${world.url}/login`, { method: "POST" })).json();
      const post = (path) =>
        fetch(world.url + path, { method: "POST", headers: { authorization: `Bearer ${access_token}` } });
      await post("/cart");
      await toolLoop({}, { prompt: "First", url: provider.url });
      await toolLoop({}, { prompt, url: provider.url });
      await post("/orders");
    };
    const { run, text } = createCase();
    await run("record", agent("Go"));
    expect(await run("heal", agent("Run"))).toMatchObject({ status: "passed", providerRetries: 0 });
    expect(world.requests.slice(3).map(({ url, headers }) => [url, headers.authorization])).toEqual([
      ["/login", undefined],
      ["/orders", `Bearer ${OTHER}`],
    ]);
    expect(provider.requests).toHaveLength(3);
    expect(text()).not.toContain(OTHER);
    expect((await run("replay", agent("Run"))).message).toBeUndefined();
  });

  test("a resumed recording logs in again, and pays for nothing twice", async () => {
    const world = await answering({ access_token: ONE });
    const provider = await startProvider(() => "Done.");
    const agent = (crashes) => async () => {
      const { access_token } = await (await fetch(`${world.url}/login`)).json();
      await toolLoop({}, { url: provider.url });
      if (crashes) throw new Error("Stopped");
      await fetch(`${world.url}/orders`, { method: "POST", headers: { authorization: `Bearer ${access_token}` } });
    };
    const { run } = createCase();
    await run("record", agent(true));
    expect((await run("record", agent(false), { resume: true })).message).toBeUndefined();
    expect([provider.requests.length, world.requests.at(-1).headers.authorization]).toEqual([1, `Bearer ${ONE}`]);
  });

  test("goes on when only the model reads the stand-in, and stores its name again", async () => {
    const world = await answering({ access_token: ONE });
    const provider = await startProvider(({ turns }) => `You said ${turns.at(-1).text}`);
    const agent = (prompt) => async () =>
      toolLoop({}, { prompt: prompt + (await (await fetch(world.url)).text()), url: provider.url });
    const { run, text } = createCase();
    await run("record", agent("Go"));
    const healed = await run("heal", agent("Run"));
    expect(healed.behaviour.finalResponse).toBe('You said Run{"access_token":"[retread:secret secret-1]"}');
    expect(Object.keys(JSON.parse(text()).secrets.names)).toEqual(["secret-1"]);
    expect((await run("replay", agent("Run"))).behaviour).toEqual(healed.behaviour);
  });
});

test("a kept workspace is removed by the case's next run", async () => {
  const { run } = createCase({ script: [] });
  const crash = ({ workspace }) => Promise.reject(new Error(workspace));
  const [first, second] = [await run("replay", crash), await run("replay", crash)];
  expect([first, second].map(({ keptWorkspace }) => existsSync(keptWorkspace))).toEqual([false, true]);
  await run("replay", () => "Done.");
  expect(existsSync(second.keptWorkspace)).toBe(false);
});

test("a secret is found in megabytes of Base64", () => {
  const secrets = new Secrets();
  secrets.add(ONE);
  const filler = Buffer.alloc(3_000_000, "No secret here? ");
  const text = Buffer.concat([filler, Buffer.from(`x${ONE}`), filler]).toString("base64");
  expect(secrets.redact(text) === `${filler.toString("base64")}[retread:redacted]`).toBe(true);
});
