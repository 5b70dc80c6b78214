import { commands } from "./commands.mjs";
import { datasets } from "./datasets.mjs";
import { afterAnEdit, features } from "./features.mjs";
import { growingPrompt, largeResult, subAgents, timestampedPrompt } from "./large-inputs.mjs";
import { loop } from "./loop.mjs";
import { recording } from "./recording.mjs";
import { divergence, volatileValues } from "./replay-paths.mjs";
import { againstRecorders, codingSessions, gateway, longConversation, nodeHttp, otherProtocols } from "./replay.mjs";
import { manyCases, oneCase, scale, watch } from "./suites.mjs";
import { compare, listCases, reports, script, yaml } from "./tools.mjs";
import { template } from "./template.mjs";
import { watchHarness } from "./watch-harness.mjs";

/** Each scenario takes the run's context, and returns blocks of Markdown. */
export const scenarios = {
  "replay-json": againstRecorders(false),
  "replay-streamed": againstRecorders(true),
  "coding-sessions": codingSessions,
  "one-case": oneCase,
  watch,
  "watch-harness": watchHarness,
  "many-cases": manyCases,
  scale,
  "long-conversation": longConversation,
  "sub-agents": subAgents,
  "growing-prompt": growingPrompt,
  "timestamped-prompt": timestampedPrompt,
  "large-result": largeResult,
  features,
  "after-an-edit": afterAnEdit,
  recording,
  protocols: otherProtocols,
  "node-http": nodeHttp,
  gateway,
  volatile: volatileValues,
  divergence,
  template,
  commands,
  loop,
  yaml,
  datasets,
  "list-cases": listCases,
  compare,
  reports,
  logs: script("read-logs.mjs"),
  "match-trajectory": script("match-trajectory.mjs"),
};
