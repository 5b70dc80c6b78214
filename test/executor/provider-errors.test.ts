import { expect, test } from "vitest";
import { matchers } from "../../matchers/index.ts";
import { startServer } from "../support/server.ts";
import { createCase } from "../support/trial.ts";

expect.extend(matchers);

const ending = (reason) => ({ choices: [{ message: { content: "Half an ans" }, finish_reason: reason }] });
const error = (code, message = "No.") => ({ error: { code, message } });

/** A recorded case whose harness swallows every error, and `again`, which records it anew against another reply. */
async function recorded(path = "/v1/chat/completions") {
  let reply = [200, ending("stop")];
  const server = await startServer((_request, response) => {
    response.writeHead(reply[0], { "content-type": "application/json" });
    response.end(typeof reply[1] === "string" ? reply[1] : JSON.stringify(reply[1]));
  });
  const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Go" }] });
  const agent = async () => (await (await fetch(server.url + path, { method: "POST", body })).text(), "Done.");
  const subject = createCase({ checkReplay: false });
  expect((await subject.run("record", agent)).status).toBe("passed");
  const again = (next, more) => ((reply = next), (server.requests.length = 0), subject.run("record", agent, more));
  return { ...subject, server, again };
}

test.each([
  [200, ending("insufficient_system_resource"), "provider-error", 2, "once the provider is back"],
  [200, ending("never_heard_of"), "provider-error", 1, "not known as a normal end"],
  [200, error(402), "provider-error", 1, "billing"],
  [200, error("odd"), "provider-error", 1, "an error inside its reply"],
  [200, "<html>Sign in</html>", "provider-error", 2, "sent no model's reply"],
  [409, error("conflict"), "provider-error", 2, "answered 409"],
  [429, error("insufficient_quota"), "provider-error", 1, "billing"],
  [400, error("model_not_found"), "bad-configuration", 1, "the model's name"],
  [404, error(404, "models/gemini-0 is not found for API version v1"), "bad-configuration", 1, "the model's name"],
])(
  "a %i with %j is a %s after %i tries, and replaces no cassette",
  async (status, body, failureClass, tries, words) => {
    const { again, text, server } = await recorded();
    const before = text();
    const result = await again([status, body], { settings: { providerRetries: 1 } });
    expect(result).toMatchObject({ failureClass, message: expect.stringContaining(words) });
    expect(server.requests).toHaveLength(tries);
    expect(text()).toBe(before);
  },
);

test.each([
  [200, ending("length")],
  [200, ending("eos")],
  [200, ending(null)],
  [200, error("context_length_exceeded")],
  [400, error("invalid_value")],
])("a %i with %j is recorded", async (status, body) => {
  const { again, text } = await recorded();
  const before = text();
  expect((await again([status, body])).status).toBe("passed");
  expect(text()).not.toBe(before);
});

test("an error inside an embedding's 200 is a provider error", async () => {
  const { again } = await recorded("/v1/embeddings");
  expect((await again([200, error("odd")])).failureClass).toBe("provider-error");
});

test("a token count on Vertex AI is no model call", async () => {
  const { again } = await recorded("/v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict");
  const { trajectory } = await again([200, { input_tokens: 3 }]);
  expect(trajectory.unreadable).toBeUndefined();
});

test("a reply in another form settles no claim about tools", async () => {
  const { again } = await recorded();
  const check = (trajectory) => expect(trajectory).not.toCallTool("refund");
  expect((await again([200, { actions: ["refund"] }], { check })).failureClass).toBe("inconclusive");
});
