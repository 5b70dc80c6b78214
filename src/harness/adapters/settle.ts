// What the CLIs' own search tools and output cuts leave to chance, made the same in every run.
import { existsSync, lutimesSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { listFolder } from "../../network/channels/command/files.ts";
import { importOption } from "../../network/children/link.ts";
import type { Variables } from "../../network/channels/command/types.ts";
import { builtFile } from "../../shared/built-file.ts";
import { shellWord } from "../../shared/text.ts";
import { findProgram } from "../program/find-program.ts";

/** For a CLI that would otherwise take whichever shell the machine has, of which only bash reads Retread's hook. */
export function bashAsShell(): Record<string, string> {
  return existsSync("/bin/bash") ? { SHELL: "/bin/bash" } : {};
}

/** For a CLI that finds ripgrep on `PATH`, and whose tools show its matches in the order in which its threads found them. */
export function sortRipgrep(folder: string, env: Variables): Variables {
  const ripgrep = findProgram("rg", folder, env.PATH);
  if (!ripgrep) return {};
  const bin = join(folder, "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "rg"), `#!/bin/sh\nexec ${shellWord(ripgrep)} --sort=path "$@"\n`, { mode: 0o755 });
  return { PATH: `${bin}${delimiter}${env.PATH}` };
}

/** dsh starts a ripgrep of its own, so it is settled from inside. Its `glob` sorts by time, which a template's files share. */
export function settleDsh(_folder: string, env: Variables, workspace: string): Variables {
  breakTies(workspace);
  const preload = importOption(pathToFileURL(builtFile("harness/adapters/dsh-preload")).href);
  return { NODE_OPTIONS: [env.NODE_OPTIONS, preload].filter(Boolean).join(" ") };
}

/** Moves files that were modified at the same time apart by a tenth of a millisecond each, in the order of their paths. */
function breakTies(workspace: string): void {
  const seen = new Map<number, number>();
  const listing = listFolder(workspace, (path) => /(?:^|\/)(?:\.git|node_modules)$/.test(path));
  for (const path of [...listing.keys()].sort()) {
    const { atime, mtimeMs } = lstatSync(join(workspace, path));
    const earlier = seen.get(mtimeMs) ?? 0;
    seen.set(mtimeMs, earlier + 1);
    if (earlier > 0) lutimesSync(join(workspace, path), atime, (mtimeMs + earlier / 10) / 1000);
  }
}
