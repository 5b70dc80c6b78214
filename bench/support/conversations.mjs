import { createProject, RETREAD_CONFIG } from "./project.mjs";
import { withProvider } from "./provider.mjs";
import { repliesIn } from "./workload.mjs";

const PEER_RECORDERS = new Set(["aimock", "polly", "nock"]);

/** The provider's side of `conversations`. The agent names its place in a header, which no contender matches on. */
export function answerFrom(conversations) {
  return (_request, headers) => {
    const [conversation, place] = headers["x-place"].split("/");
    const { content, tool_calls: calls } = conversations[conversation][place];
    const toolCalls = calls?.map(({ id, function: { name, arguments: args } }) => ({ id, name, args }));
    return { text: content ?? "", toolCalls };
  };
}

/**
 * Makes one project for each contender in `bench/project/contenders`, and records the conversations in it. `settings`
 * goes to the agent: `{ conversations, client, stream }`.
 */
export async function recordConversations(context, contenders, settings) {
  const replies = {};
  const onReply = (reply, headers) => (replies[headers["x-place"]] = reply);
  return withProvider({ answer: answerFrom(settings.conversations), onReply }, async (url) => {
    const projects = {};
    for (const name of contenders) {
      const entry = `import "./lib/contenders/${name}.mjs";`;
      const files =
        name === "retread"
          ? { "vitest.config.mjs": RETREAD_CONFIG, "all.bench-case.ts": entry }
          : { "all.test.ts": entry };
      const project = (projects[name] = createProject(context, { ...files, "settings.json": { ...settings, url } }));
      if (name === "retread") await project.vitest({ env: { RETREAD_MODE: "record" } });
      else if (PEER_RECORDERS.has(name)) await project.vitest({ env: { RECORD: "1", AIMOCK_STRICT_TURN_INDEX: "1" } });
      else project.write("replies.json", replies);
    }
    return projects;
  });
}

export const callsIn = (conversations) => conversations.flatMap(repliesIn).length;
