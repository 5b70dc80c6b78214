import { count } from "../src/shared/text.ts";
import type { Agent } from "../src/trajectory/types.ts";
import { anything, check, checkFields, textOrRegExp } from "./support/arguments.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { NAME_AGENTS, unreadSteps } from "./support/doubts.ts";
import { wantedFrom } from "./support/expected-call.ts";
import { compile, compileForProse, prosePattern } from "./support/pattern.ts";
import { plain, section, show } from "./support/show.ts";
import { rangeOf } from "./support/times.ts";

const UNNAMED = /^agent-\d+$/;

export const toDelegateTo = defineMatcher("toDelegateTo", (trajectory, name, options = {}) => {
  if (name !== undefined) check("the agent's name", name, textOrRegExp);
  checkFields("the options", options, { task: prosePattern, via: anything, times: anything });
  const { task } = options;
  const range = rangeOf(options.times);
  const via = options.via === undefined ? undefined : wantedFrom("via", options.via);
  const [nameFits, taskFits] = [compile(name), compileForProse(task)];

  const tasks = new Map(trajectory.steps.toReversed().map((step) => [step.agent, step.prompt]));
  // For each condition: true, false, or what keeps it from being known.
  const answersFor = (agent: Agent): (boolean | string)[] => [
    name === undefined ||
      nameFits(agent.name) ||
      (UNNAMED.test(agent.name) && !UNNAMED.test(String(name)) && `${agent.name} has no name. ${NAME_AGENTS}`),
    task === undefined ||
      (tasks.get(agent.name) === undefined
        ? `The task of ${plain(agent.name)} is not known. Check the call that started it with \`via\`.`
        : taskFits(tasks.get(agent.name))),
    !via ||
      (agent.spawnedBy
        ? via.fits(agent.spawnedBy)
        : `The call that started ${plain(agent.name)} is not known. Check its \`task\`, or use toCallTool.`),
  ];
  const subAgents = trajectory.agents.slice(1);
  const possible = subAgents
    .map((agent) => ({ agent, answers: answersFor(agent) }))
    .filter(({ answers }) => !answers.includes(false));
  const matching = possible
    .filter(({ answers }) => answers.every((answer) => answer === true))
    .map(({ agent }) => agent);
  const found = matching.length;

  const row = ({ name, spawnedBy }: Agent): string =>
    `${plain(name)}${spawnedBy ? `, by ${plain(spawnedBy.name)}` : ""}${tasks.get(name) ? `: ${show(tasks.get(name))}` : ""}`;
  const details = [task !== undefined && ` with the task ${show(task)}`, via && ` by calling ${via.words}`];
  return {
    pass: range.holds(found),
    claim: `delegate to ${name === undefined ? "a sub-agent" : show(name)}${details.filter(Boolean).join("")}${range.words}`,
    doubt:
      (!range.settled(found, possible.length) &&
        possible.flatMap(({ answers }) => answers).find((answer) => typeof answer === "string")) ||
      (!range.settled(found, Infinity) && unreadSteps(trajectory)),
    evidence() {
      if (found > 0) return section(`It started ${count(found, "such sub-agent")}`, matching, row);
      if (subAgents.length === 0) return "It started no sub-agent.";
      return section(`It started ${count(subAgents.length, "sub-agent")}`, subAgents, row);
    },
  };
});
