import { isObject } from "../shared/json.ts";
import type { Conversation } from "./conversation.ts";
import { groupBy } from "./group-by.ts";
import type { LogFile } from "./log-file.ts";

/** One agent's file, in a format that gives each agent its own. */
export interface Session {
  id: string;
  conversation: Conversation;
  summaries: Conversation;
}

/** The conversations of `main` and of all that descend from it, among `others`. */
export function withDescendants(
  main: Session,
  others: { parentId: string; file: LogFile }[],
  read: (file: LogFile) => Session,
): Conversation[] {
  const byParent = groupBy(others, (other) => other.parentId);
  const sessions = [main];
  for (const { id, conversation } of sessions) {
    const children = (byParent.get(id) ?? []).map(({ file }) => read(file));
    byParent.delete(id);
    adopt(
      conversation,
      children.map((child) => child.conversation),
    );
    sessions.push(...children);
  }
  main.conversation.name = "main";
  return sessions.flatMap(({ conversation, summaries }) =>
    summaries.steps.length > 0 ? [conversation, summaries] : [conversation],
  );
}

/** Gives each child that has no known origin the parent's call that has the child's first user turn as an argument. */
export function adopt(parent: Conversation, children: Conversation[]): void {
  for (const child of children) child.parent = parent;
  const taken = new Set(children.map((child) => child.spawnedBy));
  const orphans = groupBy(
    children.filter((child) => !child.spawnedBy),
    (child) => child.steps[0]?.userTurns[0],
  );
  if (orphans.size === 0) return;
  for (const call of parent.steps.flatMap((step) => step.toolCalls)) {
    if (taken.has(call) || !isObject(call.args)) continue;
    const texts = Object.values(call.args).filter((value) => typeof value === "string");
    const child = texts
      .map((text) => orphans.get(text))
      .find((waiting) => waiting?.length)
      ?.shift();
    if (child) child.spawnedBy = call;
  }
}

/** Notes how many calls of the given tools started a sub-agent whose log was not found. */
export function noteMissingChildren(file: LogFile, conversations: Conversation[], tools: string[]): void {
  const calls = conversations
    .flatMap(({ steps }) => steps.flatMap((step) => step.toolCalls))
    .filter(({ name, status, args }) => tools.includes(name) && status !== "error" && !(isObject(args) && args.resume));
  const missing = calls.length - conversations.filter(({ parent, cue }) => parent && !cue).length;
  if (missing > 0)
    file.note(`found no log for ${missing} of ${calls.length} sub-agents. Their steps and tokens are left out.`);
}
