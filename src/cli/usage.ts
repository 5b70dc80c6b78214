import { parseArgs } from "node:util";
import { didYouMean } from "../shared/suggest.ts";
import { configError } from "../shared/errors.ts";
import { table } from "./output.ts";

export interface Flag {
  help: string;
  /** What the value is called in the help. A flag without one is a switch. */
  value?: string;
  short?: string;
  /** `list`: may be repeated. */
  kind?: "number" | "list";
}

export interface Command {
  /** Loads the command's code, which only the one that runs should pay for. */
  load(): Promise<{ run(args: string[], options: object): Promise<number> }>;
  /** Such as `<name>` or `[files...]`. */
  args?: string;
  help: string;
  /** By the name that is typed. A command receives `--max-tokens` as `maxTokens`. */
  flags: Record<string, Flag>;
  examples?: string[];
}

type Value = string | number | boolean | string[];

/** Values stay text unless their flag is a number, so that `--id 007` and `--baseline 1.10` mean what they say. */
export function parseCommand(
  name: string,
  command: Command,
  argv: string[],
): { args: string[]; options: Record<string, Value> } {
  const misuse = (problem: string): Error => configError(`${problem}\nSee \`retread ${name} --help\`.`);
  const declared = Object.entries(command.flags).map(([flag, { value, short }]) => [
    flag,
    { type: value ? "string" : "boolean", ...(short && { short }) },
  ]);
  const { tokens, positionals: args } = parseArgs({
    args: argv,
    options: Object.fromEntries(declared),
    strict: false,
    tokens: true,
  });
  const options: Record<string, Value> = {};
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { rawName, value } = token;
    if (!Object.hasOwn(command.flags, token.name)) {
      const known = Object.keys(command.flags).map((flag) => `--${flag}`);
      throw misuse(`\`retread ${name}\` has no option ${rawName}.${didYouMean(rawName, known)}`);
    }
    const flag = command.flags[token.name]!;
    const key = token.name.replace(/-(.)/g, (_dash, letter: string) => letter.toUpperCase());
    if (!flag.value) {
      if (value !== undefined) throw misuse(`${rawName} takes no value.`);
      options[key] = true;
    } else if (!value?.trim() || (!token.inlineValue && /^-\D/.test(value))) {
      throw misuse(`${rawName} needs a value: ${rawName} <${flag.value}>.`);
    } else if (flag.kind === "list") {
      options[key] = [...((options[key] as string[] | undefined) ?? []), value];
    } else if (key in options) {
      throw misuse(`${rawName} is given twice.`);
    } else if (flag.kind === "number" && !(Number.isFinite(Number(value)) && Number(value) >= 0)) {
      throw misuse(`${rawName} takes a number of 0 or more, such as 20 or 2.5, not "${value}".`);
    } else {
      options[key] = flag.kind === "number" ? Number(value) : value;
    }
  }
  const expected = command.args?.split(" ") ?? [];
  const missing = expected.slice(args.length).find((arg) => arg.startsWith("<"));
  if (missing) throw misuse(`\`retread ${name}\` needs ${missing}.`);
  if (args.length > expected.length && !command.args?.includes("..."))
    throw misuse(`\`retread ${name}\` does not expect "${args[expected.length]}".`);
  return { args, options };
}

export function commandHelp(name: string, { args, help, flags, examples }: Command): string {
  const rows = Object.entries(flags).map(([flag, { short, value, help: meaning }]) => [
    `${short ? `-${short}, ` : ""}--${flag}${value ? ` <${value}>` : ""}`,
    meaning,
  ]);
  return [
    `Usage: retread ${name}${args ? ` ${args}` : ""} [options]`,
    `${help}.`,
    `Options:\n${table(rows, "  ")}`,
    ...(examples ? [`Examples:\n${examples.map((example) => `  retread ${name} ${example}`).join("\n")}`] : []),
  ].join("\n\n");
}

export function overview(commands: Record<string, Command>): string {
  const rows = Object.entries(commands).map(([name, { args = "", help }]) => [`${name} ${args}`, help]);
  const exitCodes = [
    ["0", "passed"],
    ["1", "a failed check, divergence, timeout or regression"],
    ["2", "bad configuration or usage"],
    ["3", "could not run or judge"],
    ["4", "passed only on retry"],
  ];
  return [
    "Usage: retread <command> [options]",
    "Record an agent once, then re-run its real harness against the recorded model replies.",
    `Commands:\n${table(rows, "  ")}`,
    `Exit codes:\n${table(exitCodes, "  ")}`,
    "`retread <command> --help` lists a command's options, and `retread --version` prints the version.",
  ].join("\n\n");
}
