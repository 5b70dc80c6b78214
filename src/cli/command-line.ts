import { Command as Commander, CommanderError, InvalidArgumentError, Option } from "commander";
import { retreadVersion } from "../results/fingerprint.ts";
import { configError } from "../shared/errors.ts";
import { didYouMean } from "../shared/suggest.ts";
import type { Command, Flag } from "./commands.ts";

const EXIT_CODES = `
Exit codes:
  0  passed
  1  a failed check, divergence, timeout or regression
  2  bad configuration or usage
  3  could not run or judge
  4  passed only on retry`;

/** Runs the command that `argv` names, and returns its exit code. Bad usage throws a configuration error. */
export async function runCommandLine(commands: Record<string, Command>, argv: string[]): Promise<number> {
  let exitCode = 0;
  const program = new Commander("retread")
    .description("Record an agent once, then re-run its real harness against the recorded model replies.")
    .version(retreadVersion, "-v, --version", "Print the version")
    .helpOption("-h, --help", "Print this help")
    .helpCommand("help [command]", "List a command's options")
    .addHelpText("after", EXIT_CODES)
    .enablePositionalOptions()
    .showSuggestionAfterError(false)
    .configureOutput({ outputError() {} })
    .exitOverride((error) => throwUsageError(error, "retread", Object.keys(commands)));

  for (const [name, command] of Object.entries(commands)) {
    const { args, help, flags, examples } = command;
    const known = Object.keys(flags).map((flag) => `--${flag}`);
    const parser = program
      .command(args ? `${name} ${args}` : name)
      .description(help)
      .exitOverride((error) => throwUsageError(error, `retread ${name}`, known))
      .action(async () => {
        exitCode = await (await command.load()).run(parser.args, parser.opts());
      });
    for (const [flag, declared] of Object.entries(flags)) parser.addOption(optionOf(flag, declared, argv));
    const lines = examples?.map((example) => `  retread ${name} ${example}`);
    if (lines) parser.addHelpText("after", ["\nExamples:", ...lines].join("\n"));
  }

  try {
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    // Commander has printed the help or the version, either on request or for want of a command.
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    throw error;
  }
}

/** Values stay text unless their flag is a number, so that `--id 007` and `--baseline 1.10` mean what they say. */
function optionOf(name: string, { short, value, kind, help }: Flag, argv: string[]): Option {
  const option = new Option(`${short ? `-${short}, ` : ""}--${name}${value ? ` <${value}>` : ""}`, help);
  if (!value) return option;
  return option.argParser((text, earlier: unknown): unknown => {
    // Commander would take the `--json` of `--id --json` for the id.
    const isNextFlag = /^-\D/.test(text) && !argv.includes(`--${name}=${text}`);
    if (isNextFlag || !text.trim()) throw new InvalidArgumentError("The option needs a value.");
    if (kind === "list") return [...((earlier as string[] | undefined) ?? []), text];
    if (earlier !== undefined) throw new InvalidArgumentError("The option is given twice.");
    if (kind !== "number") return text;
    if (Number.isFinite(Number(text)) && Number(text) >= 0) return Number(text);
    throw new InvalidArgumentError("Give a number of 0 or more, such as 20 or 2.5.");
  });
}

/** Adds to Commander's message the nearest of the `known` names, and where to find help. */
function throwUsageError(error: CommanderError, usedAs: string, known: string[]): never {
  if (/^commander\.(?:help|version)/.test(error.code)) throw error;
  const unknown = /^error: unknown \w+ '([^=']*)/.exec(error.message)?.[1];
  const problem = error.message.replace(/^error: (.*?)\.?$/s, "$1.");
  const hint = unknown && !known.includes(unknown) ? didYouMean(unknown, known) : "";
  throw configError(`${usedAs}: ${problem}${hint}\nSee \`${usedAs} --help\`.`);
}
