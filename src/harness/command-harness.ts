import { basename } from "node:path";
import { configError } from "../shared/errors.ts";
import { fromCase, isRelativePath, scriptFromCase } from "./program/case-paths.ts";
import { checkOptions, FLAG, type Kind, NAMES, PROGRAM_OPTIONS, TABLE, TEXT, TEXTS } from "./program/options.ts";
import { programHarness } from "./program/program-harness.ts";
import type { Launch, ProgramHarness, ProgramOptions, Provider, ProgramContext, PromptTurn } from "./program/types.ts";

export interface CommandHarnessOptions extends ProgramOptions {
  /**
   * The program and its arguments, which no shell reads. The prompt takes the place of a `{prompt}` argument, or else
   * comes last. A function is called once for each turn, and places the prompt itself.
   */
  command: string[] | ((turn: PromptTurn & { input: unknown; workspace: string }) => string[]);
  /** Gives the prompt on standard input instead. */
  stdin?: boolean;
  /** Changes to the providers `openai`, `anthropic`, `gemini` and `deepseek`, and others by any name. */
  providers?: Record<string, Provider>;
}

const PROMPT = "{prompt}";
const isCommand = (value: unknown): boolean => TEXTS[1](value) && Boolean((value as string[])[0]);
const COMMAND: Kind = [
  'a list such as ["python3", "agent.py"], or a function that returns one',
  (value) => typeof value === "function" || isCommand(value),
];

/**
 * Runs any program as the agent, in the workspace, with its model calls led to the case's cassette. What it prints is
 * its final answer.
 *
 * @example
 * const agent = commandHarness({ command: ["python3", "./agent.py"] });
 */
export function commandHarness(options: CommandHarnessOptions): ProgramHarness {
  const kinds = { ...PROGRAM_OPTIONS, command: COMMAND, stdin: FLAG, providers: TABLE };
  checkOptions("commandHarness", options, kinds);
  const { command, providers = {} } = options;
  if (!command) throw configError(`commandHarness needs a command: ${COMMAND[0]}.`);
  for (const [name, provider] of Object.entries(providers)) {
    checkOptions(`the provider "${name}"`, provider, { baseURL: TEXT, baseURLEnv: NAMES, apiKeyEnv: NAMES });
  }
  const words = Array.isArray(command) ? command : [];
  if (words.some((word) => word !== PROMPT && word.includes(PROMPT))) {
    throw configError(
      `${PROMPT} must be a whole argument of commandHarness's command, so that no shell reads the prompt. ` +
        "To build an argument from it, make command a function.",
    );
  }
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

function launch({ command, stdin }: CommandHarnessOptions, context: ProgramContext, turn: PromptTurn): Launch {
  const { prompt } = turn;
  const listed = Array.isArray(command);
  const words = listed ? command : command({ ...turn, input: context.input, workspace: context.workspace });
  if (!isCommand(words)) throw configError("commandHarness's command function must return a list of strings.");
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
