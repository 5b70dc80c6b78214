import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AdapterContext } from "../harness/runtime.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { digest } from "../shared/digest.ts";
import { configError } from "../shared/errors.ts";
import { writeAtomic } from "../shared/files.ts";
import { runCompiled } from "../verify/compiled.ts";
import type { Verdict } from "../verify/types.ts";
import { Budget } from "./budget.ts";
import { Dependencies } from "./dependencies.ts";
import { historyDocument } from "./documents.ts";
import { NOTES } from "./prompts.ts";
import { EMPTY_TREE, Repository } from "./repository.ts";
import type { LoopSettings } from "./settings.ts";
import { readSkills, type Skill } from "./skills.ts";
import { STATE_FOLDER } from "./state-folder.ts";
import { type LoopState, readState, writeState } from "./state.ts";
import type { Role } from "./types.ts";

const NOT_SOURCES = [
  `/${NOTES}`,
  "/.retread",
  `/${STATE_FOLDER}`,
  "node_modules",
  "__pycache__",
  ".DS_Store",
  ".env",
  ".env*.local",
];

/** One run of the loop: what its steps share. It goes on from the state in `stateDir`, if there is one. */
export class Loop {
  readonly settings: LoopSettings;
  /** `prompt` is the specification, and `workspace` is the user's folder. */
  readonly context: AdapterContext;
  readonly stateDir: string;
  readonly skills: Map<string, Skill[]>;
  readonly repository: Repository;
  readonly dependencies: Dependencies;
  readonly state: LoopState;
  readonly budget: Budget;

  constructor(settings: LoopSettings, context: AdapterContext, stateDir: string) {
    const { runtime, workspace } = context;
    this.settings = settings;
    this.context = context;
    this.stateDir = stateDir;
    const roles = Object.entries(settings.roles ?? {});
    this.skills = new Map(roles.map(([role, options]) => [role, readSkills(options?.skills ?? [], runtime.caseDir)]));
    const stored = readState(stateDir);
    const specification = digest(context.prompt.replaceAll("\r\n", "\n").trim());
    if (stored && stored.specification !== specification) {
      throw configError(
        `The specification is not the one that the loop in ${stateDir} started with, so its evidence does not hold. ` +
          "Restore the specification, or move that folder away to start a new loop.",
      );
    }
    if (stored && !existsSync(join(stateDir, "git"))) {
      throw configError(`The loop in ${stateDir} has lost its git folder. Move it away to start a new loop.`);
    }
    const ignore = [...NOT_SOURCES, ...settings.dependencies.map((path) => `/${path}`), ...(settings.ignore ?? [])];
    this.repository = new Repository(join(stateDir, "git"), runtime.folder("loop-git"), ignore);
    this.dependencies = new Dependencies(settings.dependencies, workspace, join(stateDir, "dependencies"));
    this.state = stored ?? this.#start(specification);
    this.repository.setMain(this.state.commit);
    this.budget = new Budget(settings, context, this.state);
  }

  get secrets(): Secrets {
    return this.context.runtime.secrets;
  }

  /** The iteration under way, counted from 1. */
  get iteration(): number {
    return this.state.iterations.length + 1;
  }

  /** Adds a commit to the history, and makes `tree` the artifact. */
  commit(author: Role | "loop" | "user", message: string, tree = this.state.tree): void {
    this.state.commit = this.repository.commit(tree, this.state.commit, author, message);
    this.state.tree = tree;
    this.repository.setMain(this.state.commit);
  }

  /** A killed loop goes on from the last call of this. */
  save(): void {
    Object.assign(this.state, this.budget.spent());
    writeState(this.stateDir, this.state, this.secrets);
  }

  saveHistory(): void {
    writeAtomic(join(this.stateDir, "history.md"), this.secrets.redact(historyDocument(this.state)));
  }

  say(line: string): void {
    this.settings.onProgress?.(this.secrets.redact(line));
  }

  /** A folder that holds `tree` and the installed packages, until the next call. */
  candidateFolder(tree: string): string {
    const folder = this.context.runtime.folder("loop-candidate");
    this.repository.checkOut(tree, folder);
    this.dependencies.copyInto(folder);
    return folder;
  }

  async runChecks(): Promise<Verdict[]> {
    if (this.settings.checks.length === 0) return [];
    const folder = this.candidateFolder(this.state.tree);
    const verdicts: Verdict[] = [];
    for (const check of this.settings.checks) {
      const verdict = await runCompiled(folder, check, this.context.runtime.caseDir, this.budget.signal);
      this.say(`  check ${verdict.name}: ${verdict.outcome}`);
      verdicts.push(verdict);
    }
    return verdicts;
  }

  #start(specification: string): LoopState {
    const tree = this.repository.snapshot(this.context.workspace, EMPTY_TREE);
    const commit = this.repository.commit(tree, undefined, "user", "Start from the files as they were");
    return {
      specification,
      commit,
      tree,
      original: tree,
      published: tree,
      verified: { commit, tree, evidence: [] },
      evidence: [],
      rolledBack: [],
      iterations: [],
      idle: 0,
      tokens: 0,
      seconds: 0,
      stopped: false,
    };
  }
}
