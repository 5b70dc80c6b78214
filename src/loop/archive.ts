import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomic } from "../shared/files.ts";

/** Roles get older iterations bound ten to a file, so that a long run does not copy hundreds of files for each call. */
const VOLUME = 10;

/** Stores the record of an iteration: its plan, checks and QA report. */
export function archiveIteration(stateDir: string, number: number, record: string): void {
  writeAtomic(recordPath(stateDir, number), record);
  if (number % VOLUME !== 0) return;
  const numbers = Array.from({ length: VOLUME }, (_, index) => number - VOLUME + 1 + index);
  const volume = numbers.map((each) => readFileSync(recordPath(stateDir, each), "utf8")).join("\n");
  writeAtomic(join(stateDir, "volumes", volumeName(number)), volume);
}

/** Copies the records of the first `done` iterations into `folder`, and returns the name of the last. */
export function copyArchive(stateDir: string, done: number, folder: string): string {
  mkdirSync(folder, { recursive: true });
  const bound = Math.floor((done - 1) / VOLUME) * VOLUME;
  for (let last = VOLUME; last <= bound; last += VOLUME) {
    copyFileSync(join(stateDir, "volumes", volumeName(last)), join(folder, volumeName(last)));
  }
  for (let number = bound + 1; number <= done; number++) {
    copyFileSync(recordPath(stateDir, number), join(folder, `${number}.md`));
  }
  return `${done}.md`;
}

function recordPath(stateDir: string, number: number): string {
  return join(stateDir, "iterations", `${number}.md`);
}

function volumeName(last: number): string {
  return `${last - VOLUME + 1}-${last}.md`;
}
