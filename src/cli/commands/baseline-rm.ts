import { removeNamedBaseline } from "../../results/named-baselines.ts";
import { type ReadingFlags, rootOf } from "../last-run.ts";
import { print } from "../output.ts";

export async function run([name]: [string], flags: ReadingFlags): Promise<number> {
  removeNamedBaseline(rootOf(flags), name);
  print(flags, { removed: name }, () => `Removed the baseline "${name}".`);
  return 0;
}
