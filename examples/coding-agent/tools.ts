import { exec } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type OpenAI from "openai";

function define(name: string, description: string, parameters: string[]): OpenAI.ChatCompletionTool {
  const properties = Object.fromEntries(parameters.map((parameter) => [parameter, { type: "string" }]));
  return {
    type: "function",
    function: { name, description, parameters: { type: "object", properties, required: parameters } },
  };
}

export const toolDefinitions = [
  define("read_file", "Reads a file of the project.", ["path"]),
  define("write_file", "Replaces a file of the project.", ["path", "content"]),
  define("shell", "Runs a shell command in the project.", ["command"]),
];

/** Gives a function that runs a tool call in `cwd`. A failure goes back to the model as text. */
export function createTools(cwd: string, signal?: AbortSignal) {
  const tools: Record<string, (args: { path: string; content: string; command: string }) => Promise<string>> = {
    read_file: ({ path }) => readFile(join(cwd, path), "utf8"),
    write_file: ({ path, content }) => writeFile(join(cwd, path), content).then(() => "ok"),
    shell: ({ command }) => promisify(exec)(command, { cwd, signal }).then(({ stdout }) => stdout),
  };
  return async (name: string, args: string) => {
    try {
      return await tools[name]!(JSON.parse(args));
    } catch (error) {
      const { message, stdout = "" } = error as Error & { stdout?: string };
      return `Error: ${message}${stdout}`;
    }
  };
}
