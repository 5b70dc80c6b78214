#!/usr/bin/env node
import { didYouMean } from "../shared/suggest.ts";
import { plainText } from "../shared/plain-text.ts";
import { exitCodeOf } from "../results/exit-code.ts";
import { retreadVersion } from "../results/fingerprint.ts";
import { configError, RetreadError } from "../shared/errors.ts";
import { COMMANDS } from "./commands.ts";
import { commandHelp, overview, parseCommand } from "./usage.ts";

const isHelp = (word: string): boolean => word === "--help" || word === "-h";

async function main([name, ...argv]: string[]): Promise<number> {
  if (name === "help") return main([...argv, "--help"]);
  if (name === undefined) throw configError(overview(COMMANDS));
  if (isHelp(name)) return show(overview(COMMANDS));
  if (name === "--version" || name === "-v") return show(retreadVersion);
  if (!Object.hasOwn(COMMANDS, name)) {
    const hint = name.startsWith("-")
      ? " The command comes before its options."
      : didYouMean(name, Object.keys(COMMANDS));
    throw configError(`"${name}" is not a command.${hint}\nSee \`retread --help\`.`);
  }
  const command = COMMANDS[name]!;
  if (argv.some(isHelp)) return show(commandHelp(name, command));
  const { args, options } = parseCommand(name, command, argv);
  return (await command.load()).run(args, options);
}

function show(text: string): number {
  console.log(text);
  return 0;
}

function fail(error: unknown): number {
  const isKnown = error instanceof RetreadError;
  console.error(plainText(isKnown ? error.message : ((error as Error).stack ?? String(error))));
  return exitCodeOf(isKnown ? error.failureClass : "harness-crash");
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
process.exitCode = await main(process.argv.slice(2)).catch(fail);
// As Vitest's own command does, leave even if the configuration has left a handle open.
process.stdout.write("", () => setTimeout(() => process.exit(), 1000).unref());
