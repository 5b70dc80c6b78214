import { plainLine, plainText, showControls } from "../shared/plain-text.ts";

/** Rows in aligned columns. Whatever a cell holds stays text on one line. */
export function table(rows: string[][], indent = ""): string {
  const cells = rows.map((row) => row.map(plainLine));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return cells
    .map(
      (row) =>
        indent +
        row
          .map((cell, column) => cell.padEnd(widths[column]!))
          .join("  ")
          .trimEnd(),
    )
    .join("\n");
}

/** Prints a command's result: `data` with `--json`, and otherwise `text`. */
export function print({ json }: { json?: boolean }, data: unknown, text: () => string): void {
  console.log(json ? jsonText(data) : plainText(text()));
}

/** JSON that is also safe in a terminal and a CI log: what they would obey is written as an escape. */
export function jsonText(data: unknown): string {
  return showControls(
    JSON.stringify(data, null, 2).replace(
      /[\x7f-\x9f]|#(?=#\w*\[)/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    ),
  );
}

/** Keeps stdout for the result: all that Vitest, the configuration and the cases print meanwhile goes to stderr. */
export async function withStdoutKept<Result>(work: () => Promise<Result>): Promise<Result> {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return await work();
  } finally {
    process.stdout.write = write;
  }
}
