import type { StandIn } from "../protocols/types.ts";
import { readLog } from "./read-log.ts";
import { LogStandIn } from "./stand-in.ts";

/** A model that gives a log's replies, and the folders that the log's own run used, by the name of the run folder. */
export async function logModel(path: string): Promise<{ standIn: StandIn; paths: Record<string, string> }> {
  const log = readLog(path);
  return { standIn: new LogStandIn(log, path), paths: log.cwd ? { workspace: log.cwd } : {} };
}
