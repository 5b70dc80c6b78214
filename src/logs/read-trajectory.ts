import type { Trajectory } from "../trajectory/types.ts";

/**
 * Reads what an agent did from a file: a cassette, a session log of dsh, Claude Code, Codex or Pi, an ATIF document,
 * or a list of Chat Completions messages. The format is told from the content, and sub-agents' logs are found beside it.
 *
 * @example
 * expect(await readTrajectory("logs/session.jsonl")).toCallTool("bash");
 */
export async function readTrajectory(path: string): Promise<Trajectory> {
  const [{ readLog }, { toTrajectory }] = await Promise.all([import("./read-log.ts"), import("./to-trajectory.ts")]);
  return toTrajectory(readLog(path), []);
}
