import { readJson } from "../shared/files.ts";
import { configError } from "../shared/errors.ts";
import { readChatMessages } from "./formats/chat-messages.ts";
import type { Log } from "./types.ts";

export function readLog(path: string): Log {
  const document = readJson(path, path, "Give a list of Chat Completions messages.");
  if (!Array.isArray(document)) throw configError(`${path} is not a list of Chat Completions messages.`);
  return readChatMessages(document, "", path);
}
