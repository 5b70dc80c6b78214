import { basename } from "node:path";
import * as z from "zod/mini";
import { configError } from "../shared/errors.ts";
import { parseOptions } from "../shared/options.ts";
import { callback, commandWords, strictObject } from "../shared/schemas.ts";
import { programOptionsSchema, providerSchema } from "./options.ts";
import { fromCase, isRelativePath, scriptFromCase } from "./program/case-paths.ts";
import { programHarness } from "./program/program-harness.ts";
import type { Launch, ProgramHarness, ProgramOptions, Provider, ProgramContext, PromptTurn } from "./program/types.ts";

const PROMPT = "{prompt}";

const commandList = commandWords.check(
  z.refine(
    (words) => words.every((word) => word === PROMPT || !word.includes(PROMPT)),
    `${PROMPT} must be a whole argument, so that no shell reads the prompt. ` +
      "To build an argument from it, make command a function.",
  ),
);

const optionsSchema = strictObject({
  ...programOptionsSchema.shape,
  /**
   * The program and its arguments, which no shell reads. The prompt takes the place of a `{prompt}` argument, or else
   * comes last. A function is called once for each turn, and places the prompt itself.
   */
  command: z.union([commandList, callback<(turn: PromptTurn & { input: unknown; workspace: string }) => string[]>()]),
  /** Gives the prompt on standard input instead. */
  stdin: z.optional(z.boolean()),
  /** Changes to the providers `openai`, `anthropic`, `gemini` and `deepseek`, and others by any name. */
  providers: z.optional(z.record(z.string(), providerSchema as z.ZodMiniType<Provider, Provider>)),
});

/**
 * What `commandHarness` takes.
 *
 * @example
 * const options: CommandHarnessOptions = { command: ["python3", "./agent.py"], stdin: true };
 */
export interface CommandHarnessOptions extends ProgramOptions, z.input<typeof optionsSchema> {}

/**
 * Runs any program as the agent, in the workspace, with its model calls led to the case's cassette. What it prints is
 * its final answer.
 *
 * @example
 * const agent = commandHarness({ command: ["python3", "./agent.py"] });
 */
export function commandHarness(options: CommandHarnessOptions): ProgramHarness {
  const { command, providers } = parseOptions("commandHarness", optionsSchema, options);
  const words = Array.isArray(command) ? command : [];
  const script = words[scriptIndex(words)];
  const sources = words.filter(
    (word) => isRelativePath(word) || (word === script && /^[\w-][\w./-]*\.\w+$/.test(word)),
  );
  const program = {
    name: options.name ?? basename(sources[0] ?? words[0] ?? "command"),
    providers: { openai: {}, anthropic: {}, gemini: {}, deepseek: {}, ...providers },
    oneTurnOnly: Array.isArray(command)
      ? "To run it once for each turn, make command a function of { prompt, turn }."
      : undefined,
    launch: (context: ProgramContext, turn: PromptTurn) => launch(options, context, turn),
  };
  return programHarness(program, { watch: sources }, options);
}
commandHarness.optionsSchema = optionsSchema;

function launch({ command, stdin }: CommandHarnessOptions, context: ProgramContext, turn: PromptTurn): Launch {
  const { prompt } = turn;
  const listed = Array.isArray(command);
  const words = listed ? command : command({ ...turn, input: context.input, workspace: context.workdir });
  if (!commandWords.safeParse(words).success)
    throw configError("commandHarness's command function must return a list of strings.");
  const script = scriptIndex(words);
  const placed = words.map((word, index) => {
    if (word === (listed ? PROMPT : prompt)) return prompt;
    const isScript = index === script || (index === 0 && word.includes("/"));
    return isScript ? scriptFromCase(word, context) : fromCase(word, context);
  });
  if (listed && !stdin && prompt !== "" && !words.includes(PROMPT)) placed.push(prompt);
  return { command: placed, stdin: stdin ? prompt : undefined };
}

/** Where an interpreter's script would be. */
function scriptIndex(words: string[]): number {
  return words.findIndex((word, index) => index > 0 && !word.startsWith("-"));
}
