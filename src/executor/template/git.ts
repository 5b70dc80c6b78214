import { spawnSync } from "node:child_process";
import { withNetwork } from "../../network/context.ts";
import { configError } from "../../shared/errors.ts";
import { GIT_VARIABLES } from "../../shared/git-settings.ts";

export interface GitCall {
  cwd: string;
  /** Heeds the user's settings, which may say that a repository of another owner is safe. */
  asUser?: boolean;
}

/** What git printed, or `undefined` if it failed. */
export function tryGit(args: string[], call: GitCall): string | undefined {
  const { status, stdout } = spawnGit(args, call);
  return status === 0 ? stdout.trimEnd() : undefined;
}

export function git(args: string[], call: GitCall): string {
  const { status, stdout, stderr, error } = spawnGit(args, call);
  if (status === 0) return stdout.trimEnd();
  throw configError(error ? `git could not be run (${error.message}). Install it.` : `git says: ${stderr.trim()}`);
}

function spawnGit(
  args: string[],
  { cwd, asUser }: GitCall,
): ReturnType<typeof spawnSync> & Record<"stdout" | "stderr", string> {
  // No other variable is passed on: in a git hook, some name the user's repository.
  const { PATH, HOME, XDG_CONFIG_HOME } = process.env;
  const env = { PATH, GIT_ALLOW_PROTOCOL: "file", ...(asUser ? { HOME, XDG_CONFIG_HOME } : GIT_VARIABLES) };
  return withNetwork(null, () => spawnSync("git", args, { cwd, env, encoding: "utf8", maxBuffer: Infinity }));
}

/** The submodules that the index holds under `folder`, each with its commit. */
export function gitlinksIn(folder: string): { path: string; commit: string }[] {
  const entries = tryGit(["ls-files", "--stage", "-z"], { cwd: folder, asUser: true }) ?? "";
  return entries.split("\0").flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.*)/s.exec(entry) ?? [];
    return commit && path ? [{ commit, path }] : [];
  });
}
