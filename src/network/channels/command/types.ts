import * as z from "zod/mini";
import { object } from "../../../shared/schemas.ts";

export const commandModeSchema = z.enum(["run", "recorded", "strict"]);
export type CommandMode = z.output<typeof commandModeSchema>;

export type Variables = Readonly<Record<string, string | undefined>>;

/** A program that a harness is about to start. */
export interface Start {
  argv: string[];
  cwd: string;
  /** Where it sees the workspace, which a sandbox may show at another path. */
  workdir?: string;
  env: Variables;
  /** The variables that the harness itself was given. */
  inherited: Variables;
  /** Standard output and standard error lead to the same place. */
  isJoined: boolean;
  /** For a harness that wraps the model's text in a script of its own: that text, and the variables that the script sets. */
  unwrap?: (script: string) => { text: string; exports: string } | undefined;
}

/** Output in the order in which it came, each piece with its file descriptor. */
export type Output<Piece = Buffer> = [1 | 2, Piece][];

export interface Ending {
  /** Missing when the command was stopped, or when its output cannot be given again. */
  exitCode?: number;
  output: Output;
  /** What it was given on standard input. */
  input?: Buffer;
  /** Something that it started still holds its output open. */
  isOpen?: boolean;
}

const names = z.array(z.string());

export const requestSchema = z.object({
  command: z.string(),
  /** From the workspace. */
  folder: z.string(),
  /** The shell and its options, if there is one. */
  shell: z.string(),
  /** A digest of the template and of what the harness has written since. */
  workspace: z.string(),
  /** The files that the command names and that earlier commands wrote: each one's text, or a digest of it. */
  files: z.optional(z.record(z.string(), z.string())),
  variables: z.object({ set: z.record(z.string(), z.string()), passed: z.string(), withheld: z.string() }),
});

export const replySchema = object({
  exitCode: z.optional(z.int()),
  /** A digest of standard input, if there was any. */
  input: z.optional(z.string()),
  /** What the command did besides printing, for which a replay must run it. */
  effects: z.optional(names),
  output: z.array(z.tuple([z.literal([1, 2]), z.string()])),
});

export type CommandRequest = z.output<typeof requestSchema> & { body?: undefined };
export type CommandReply = z.output<typeof replySchema>;

/** A command whose output in this run was not the recorded one. */
export interface OutputDifference {
  command: string;
  /** A line diff from the recorded output to this run's. */
  diff: string;
  /** Why the harness got this run's output. Missing when it got the recorded one. */
  unpinned?: string;
}
