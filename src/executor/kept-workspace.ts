import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cassettePath } from "../cassette/path.ts";
import { readText, writeAtomic } from "../shared/files.ts";
import { isRunFolder } from "../shared/run-folder.ts";
import type { Trial } from "./trial.ts";
import type { Workspace } from "./workspace.ts";

/** Notes where a failed trial's workspace is kept. It may hold secrets, so the trial's next run removes it. */
export function noteKeptWorkspace(trial: Trial, { parent }: Workspace): void {
  writeAtomic(notePath(trial), parent);
}

export function removeKeptWorkspace(trial: Trial): void {
  const note = notePath(trial);
  if (!existsSync(note)) return;
  const folder = readText(note);
  if (isRunFolder(folder)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  rmSync(note, { force: true });
}

function notePath({ settings, id, variant, trial }: Trial): string {
  return cassettePath(join(settings.outputDir, "workspaces"), { id, variant, trial }).replace(/json$/, "txt");
}
