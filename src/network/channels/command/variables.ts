import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { isSecretVariable } from "../../../secrets/variables.ts";
import { digest } from "../../../shared/digest.ts";
import type { CommandRequest, Start } from "./types.ts";

/** Shells keep these for themselves. */
const SHELLS_OWN = /^(?:_|PWD|OLDPWD|SHLVL)$/;
const MADE_VALUE = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<=(?:localhost|127\.0\.0\.1):)[3-6]\d{4}/gi;
/** A value this short is a switch, such as `CI=1` or `SHELL=/bin/bash`, which one machine has and on another the harness sets. */
const LONGEST_SWITCH = 12;

type Marks = CommandRequest["variables"];

/** What a harness did to a command's variables. No value is stored, since any may be a secret. */
export class HarnessVariables {
  readonly marks: Marks;
  readonly #start: Start;
  readonly #stable: (text: string) => string;

  constructor(start: Start, stable: (text: string) => string) {
    this.#start = start;
    this.#stable = stable;
    const { env, inherited } = start;
    const given = namesIn(env);
    const passed = given.filter((name) => env[name] === inherited[name] || this.#valueOf(name) === "$PATH");
    const set = given.filter((name) => !passed.includes(name));
    this.marks = {
      set: Object.fromEntries(set.map((name) => [name, this.#digestOf(name)!])),
      passed: passed.map((name) => markOf(name) + this.#switchOf(name)).join(" "),
      withheld: namesIn(inherited)
        .filter((name) => env[name] === undefined)
        .map(markOf)
        .join(" "),
    };
  }

  /** A variable that the harness treats otherwise than it did. One that only one of the machines has is none. */
  changedFrom({ set, passed, withheld }: Marks): string | undefined {
    const { env, inherited } = this.#start;
    const wasPassed = new Map(passed.split(" ").map((mark) => [mark.slice(0, 5), mark.slice(5)]));
    const isSameSwitch = (name: string): boolean =>
      this.#switchOf(name) !== "" && wasPassed.get(markOf(name)) === this.#switchOf(name);
    return (
      Object.keys(set).find((name) => set[name] !== this.#digestOf(name)) ??
      Object.keys(this.marks.set).find((name) => !Object.hasOwn(set, name) && !isSameSwitch(name)) ??
      namesIn(inherited).find((name) =>
        env[name] === undefined ? wasPassed.has(markOf(name)) : withheld.includes(markOf(name)),
      )
    );
  }

  #valueOf(name: string): string | undefined {
    const { env, inherited, cwd } = this.#start;
    const [value, base] = [env[name], inherited[name]];
    if (value === undefined) return undefined;
    if (isSecretVariable(name)) return "";
    if (name !== "PATH") return base?.includes("/") && base !== value ? value.replace(base, () => `$${name}`) : value;
    // Package managers add a folder for every folder above their own, whether or not it is there.
    const known = base?.split(delimiter) ?? [];
    const folders = value
      .split(delimiter)
      .filter((folder) => known.includes(folder) || existsSync(resolve(cwd, folder)));
    return [...new Set(folders.map((folder) => (known.includes(folder) ? "$PATH" : folder)))].join(delimiter);
  }

  #digestOf(name: string): string | undefined {
    const value = this.#valueOf(name);
    return value === undefined ? undefined : digest(this.#stable(value).replace(MADE_VALUE, "")).slice(0, 6);
  }

  #switchOf(name: string): string {
    return this.#start.env[name]!.length > LONGEST_SWITCH ? "" : this.#digestOf(name)!.slice(0, 3);
  }
}

function namesIn(env: Start["env"]): string[] {
  return Object.keys(env)
    .filter((name) => env[name] !== undefined && !SHELLS_OWN.test(name))
    .sort();
}

function markOf(name: string): string {
  return digest(name).slice(0, 5);
}
