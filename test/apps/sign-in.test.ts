import { createHash, createHmac } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { withoutLogins } from "../../src/network/sign-in/cloud-variables.ts";
import { isCloudSignIn } from "../../src/network/sign-in/requests.ts";
import { PLACEHOLDER_KEY } from "../../src/secrets/words.ts";
import { createProject, repo } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { createCase, toolLoop } from "../support/trial.ts";

/** No SDK may ask a cloud's metadata service. */
const NO_METADATA = {
  METADATA_SERVER_DETECTION: "none",
  GCE_METADATA_HOST: "127.0.0.1:9",
  AWS_EC2_METADATA_DISABLED: "true",
  AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
};
const TOKEN = "made-up-Vb83kQz0Lr51mXw7Tn26";
const SECRET = "made-up-Hd47pWc9Zs30yKe1Qa85";

const casesOf = (source) => `
  import { expect } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";
  const { MODELS, TOKENS } = process.env;
  ${source}
  for (const id of ["first", "second"])
    benchCase(id, { harness: defineHarness({ name: "agent", run: () => ask(id) }) }, ({ trajectory }) =>
      expect(trajectory).toRespondWith("Done."));`;

/** Records two cases that share a client, and replays the second alone, with no credentials. */
async function recordAndReplay(source, credentials, { files, issue = issueToken, answer } = {}) {
  const provider = await (answer ? startServer(answer) : startProvider(() => "Done."));
  const tokens = await startServer(issue);
  const project = createProject({ "a.bench-case.ts": casesOf(source), ...files });
  const run = async (args, env) => {
    const { exitCode, output } = await project.vitest(args, {
      ...NO_METADATA,
      MODELS: provider.url,
      TOKENS: tokens.url,
      ...env,
    });
    expect(exitCode, output).toBe(0);
  };
  await run([], { ...credentials, RETREAD_MODE: "record" });
  const signIns = tokens.requests.length;
  for (const name of Object.keys(files ?? {})) project.write(name, "");
  await run(["-t", "second"], { CI: "1" });
  expect([provider.requests.length, tokens.requests.length]).toEqual([2, signIns]);
  for (const name of readdirSync(project.path("cassettes")))
    expect(project.read(`cassettes/${name}`)).not.toMatch(/made-up|grant_type|AssumeRole/);
  return { requests: provider.requests, signIns };
}

function issueToken(_request, response) {
  const body = { access_token: TOKEN, token_type: "Bearer", expires_in: 3600 };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
}

test("Azure AD: a token provider, and in the replay DefaultAzureCredential", async () => {
  const { requests, signIns } = await recordAndReplay(
    `import { DefaultAzureCredential, getBearerTokenProvider } from "@azure/identity";
    import { AzureOpenAI } from "openai";
    const scope = "https://cognitiveservices.azure.com/.default";
    const body = new URLSearchParams({ grant_type: "client_credentials", client_secret: process.env.APP_SECRET, scope });
    let token;
    const own = () => (token ??= fetch(TOKENS + "/token", { method: "POST", body }).then(async (reply) => (await reply.json()).access_token));
    const credential = new DefaultAzureCredential({ authorityHost: "https://127.0.0.1:9", disableInstanceDiscovery: true });
    const azureADTokenProvider = process.env.APP_SECRET ? own : getBearerTokenProvider(credential, scope);
    const client = new AzureOpenAI({ azureADTokenProvider, endpoint: MODELS, apiVersion: "2024-10-21" });
    const ask = async (content) => void (await client.chat.completions.create({ model: "m", messages: [{ role: "user", content }] }));`,
    { APP_SECRET: SECRET },
  );
  expect(signIns).toBe(1);
  expect(requests[1].headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(requests[1].headers).not.toHaveProperty("api-key");
});

test("Azure with a key still finds a stand-in for it", async () => {
  const source = `new (require("${join(repo, "node_modules/openai")}").AzureOpenAI)({ endpoint: "http://127.0.0.1:9", apiVersion: "1" }).apiKey`;
  const { trajectory } = await createCase().run("replay", async () => (await execa("node", ["-p", source])).stdout);
  expect(trajectory.finalResponse).toBe(PLACEHOLDER_KEY);
});

test("Vertex: a client at module level, which keeps its OAuth token", async () => {
  const login = { type: "authorized_user", client_id: "app", client_secret: SECRET, refresh_token: `${SECRET}-r` };
  const { requests, signIns } = await recordAndReplay(
    `import { GoogleGenAI } from "@google/genai";
    const googleAuthOptions = { clientOptions: { endpoints: { oauth2TokenUrl: TOKENS + "/token" } } };
    const client = new GoogleGenAI({ vertexai: true, project: "shop", location: "us-central1", googleAuthOptions, httpOptions: { baseUrl: MODELS } });
    const ask = async (contents) => void (await client.models.generateContent({ model: "gemini-2.5-flash", contents }));`,
    { GOOGLE_APPLICATION_CREDENTIALS: "login.json", GCLOUD_PROJECT: "shop" },
    { files: { "login.json": JSON.stringify(login) } },
  );
  expect(signIns).toBe(1);
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill(`Bearer ${TOKEN}`));
});

/** Signature Version 4, worked out from the request as it arrived. */
function signatureOf({ method, url, headers, body }, secret) {
  const [, scope, signed] = /Credential=[^/]+\/(\S+), SignedHeaders=(\S+),/.exec(headers.authorization);
  const hash = (data) => createHash("sha256").update(data).digest("hex");
  const lines = signed.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, url.replaceAll("%", "%25"), "", lines.join(""), signed, hash(body)].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical)].join("\n");
  return [...scope.split("/"), text]
    .reduce((key, part) => createHmac("sha256", key).update(part).digest(), `AWS4${secret}`)
    .toString("hex");
}

test("Bedrock: a profile that assumes a role, whose signatures arrive whole", async () => {
  const keys = `<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>${SECRET}</SecretAccessKey><SessionToken>${TOKEN}</SessionToken>`;
  const message = { role: "assistant", content: [{ text: "Done." }] };
  const reply = {
    output: { message },
    stopReason: "end_turn",
    usage: { inputTokens: 3, outputTokens: 2, totalTokens: 5 },
  };
  const assumed = `<AssumeRoleResponse><AssumeRoleResult><Credentials>${keys}<Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`;
  const { requests, signIns } = await recordAndReplay(
    `import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
    import { NodeHttpHandler } from "@smithy/node-http-handler";
    process.env.AWS_ENDPOINT_URL_STS = TOKENS;
    const client = new BedrockRuntimeClient({ endpoint: MODELS, requestHandler: new NodeHttpHandler() });
    const ask = async (text) =>
      (await client.send(new ConverseCommand({ modelId: "amazon.nova-lite-v1:0", messages: [{ role: "user", content: [{ text }] }] }))).output.message.content[0].text;`,
    { AWS_PROFILE: "work", AWS_CONFIG_FILE: "aws-config" },
    {
      files: {
        "aws-config": `[profile me]\naws_access_key_id = ME\naws_secret_access_key = made-up-own
[profile work]\nregion = eu-west-1\nsource_profile = me\nrole_arn = arn:aws:iam::000000000000:role/agent\n`,
      },
      issue: (_request, response) => response.end(assumed),
      answer: (_request, response) => response.setHeader("content-type", "application/json").end(JSON.stringify(reply)),
    },
  );
  expect(signIns).toBe(1);
  for (const request of requests)
    expect(request.headers.authorization).toContain(`Signature=${signatureOf(request, SECRET)}`);
});

test("ANTHROPIC_AUTH_TOKEN alone is enough, in the test's process and for a program", async () => {
  const source = `
    import Anthropic from "@anthropic-ai/sdk";
    const client = new Anthropic();
    const ask = async (content) => void (await client.messages.create({ model: "m", max_tokens: 9, messages: [{ role: "user", content }] }));`;
  const provider = await startProvider(() => "Done.");
  const project = createProject({
    "agent.mjs": `${source} await ask("program");`,
    "a.bench-case.ts": `${casesOf(source)}
      import { commandHarness } from "vitest-retread";
      benchCase("program", { harness: commandHarness({ command: ["node", "./agent.mjs"] }) });`,
  });
  for (const env of [{ RETREAD_MODE: "record", ANTHROPIC_AUTH_TOKEN: TOKEN }, { CI: "1" }]) {
    const { exitCode, output } = await project.vitest([], { ...NO_METADATA, ...provider.env, ...env });
    expect(exitCode, output).toBe(0);
  }
  const sent = provider.requests.map(({ headers }) => [headers.authorization, headers["x-api-key"]]);
  expect(sent).toEqual(Array.from({ length: 3 }, () => [`Bearer ${TOKEN}`, undefined]));
});

test("a placeholder key does not go out beside a real token", async () => {
  const provider = await startProvider(() => "Done.");
  const client = { apiKey: TOKEN, defaultHeaders: { "x-api-key": PLACEHOLDER_KEY } };
  await createCase().roundTrip(() => toolLoop({}, { url: provider.url, client }), [provider]);
  expect(provider.requests[0].headers).not.toHaveProperty("x-api-key");
});

test("a login to any other service is still recorded and compared", async () => {
  const shop = await startServer(issueToken);
  const subject = createCase({ script: ["Done."] });
  const agent = (scope) => async () => {
    const body = new URLSearchParams({ grant_type: "client_credentials", scope });
    if (scope) await (await fetch(`${shop.url}/token`, { method: "POST", body })).json();
    return toolLoop({});
  };
  await subject.roundTrip(agent("read"), [shop]);
  for (const scope of ["write", ""])
    expect((await subject.run("replay", agent(scope))).failureClass).toBe("divergence");
});

test.for([
  ["https://oauth2.googleapis.com/token", true],
  ["https://login.microsoftonline.com/tenant/oauth2/v2.0/token", true],
  ["https://portal.sso.eu-west-1.amazonaws.com/federation/credentials", true],
  ["https://oauth2.googleapis.com/revoke", false],
  ["https://storage.googleapis.com/token", false],
  ["https://login.microsoftonline.com.example.com/token", false],
])("%s is a cloud's sign-in: %s", ([url, expected]) => {
  expect(isCloudSignIn({ method: "POST", url })).toBe(expected);
});

test("a replay keeps an AWS profile's region, and not its login", () => {
  const project = createProject({
    config: "[default]\nregion = us-west-2\n[profile a.b]\noutput = json\nregion=eu-west-1\n",
  });
  expect(withoutLogins({ AWS_PROFILE: "a.b", AWS_CONFIG_FILE: project.path("config") })).toStrictEqual({
    AWS_PROFILE: undefined,
    AWS_REGION: "eu-west-1",
    AWS_DEFAULT_REGION: "eu-west-1",
  });
});
