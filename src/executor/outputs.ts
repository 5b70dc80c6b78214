import { spansOf } from "../shared/edits.ts";
import { TOKEN } from "../cassette/volatile/tokens.ts";
import { textOf } from "../shared/utf8.ts";
import type { HarnessRun } from "./run-harness.ts";

/** A larger file is compared as bytes: looking for volatile values in it would take too long. */
const LARGEST_TEXT = 8 * 2 ** 20;
const TOKENS = new RegExp(TOKEN, "g");

export interface OutputFile {
  path: string;
  /** Missing when the file was deleted. */
  content: string | Buffer | undefined;
}

/** The files that a run changed, with `change` applied to their paths and texts. */
export function outputFiles({ changes }: HarnessRun, change: (text: string) => string): OutputFile[] {
  return changes.map(({ path, after }) => {
    const text = after && after.length <= LARGEST_TEXT ? textOf(after) : undefined;
    return { path: change(path), content: text === undefined ? after : change(text) };
  });
}

/** A workspace's modes, empty folders and repositories, in the form of files, so that they lose their volatile values alike. */
export function outputState(
  { state }: HarnessRun,
  change: (text: string) => string,
): { path: string; content: string }[] {
  return state.map(({ name, text }) => ({ path: change(name), content: change(text) }));
}

/** Every text that a run left for a baseline to compare. */
export function outputTexts(run: HarnessRun): string[] {
  const { finalResponse, toolCalls } = run.trajectory;
  const files = [...outputFiles(run, String), ...outputState(run, String)].flatMap(({ path, content }) =>
    typeof content === "string" ? [path, content] : path,
  );
  return [finalResponse, JSON.stringify(toolCalls.map(({ args }) => args)), ...files];
}

/** The same for file names that differ only in an id or a time: the folder, the extension and the number of tokens. */
export function nameKey(path: string): string {
  const folder = /^[A-Za-z_./-]*\//.exec(path)?.[0].replace(/[^/]*[A-Z][^/]*\/.*/, "") ?? "";
  return `name ${folder}*${/\.[a-z]+$/.exec(path)?.[0] ?? ""} ${spansOf(path, TOKENS).length}`;
}
