#!/usr/bin/env node
import { exitCodeOf } from "../results/exit-code.ts";
import { RetreadError } from "../shared/errors.ts";
import { plainText } from "../shared/plain-text.ts";
import { runCommandLine } from "./command-line.ts";
import { COMMANDS } from "./commands.ts";

function fail(error: unknown): number {
  const isKnown = error instanceof RetreadError;
  console.error(plainText(isKnown ? error.message : ((error as Error).stack ?? String(error))));
  return exitCodeOf(isKnown ? error.failureClass : "harness-crash");
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
process.exitCode = await runCommandLine(COMMANDS, process.argv.slice(2)).catch(fail);
// As Vitest's own command does, leave even if the configuration has left a handle open.
process.stdout.write("", () => setTimeout(() => process.exit(), 1000).unref());
