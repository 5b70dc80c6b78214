import { removeNamedBaseline } from "../../results/named-baselines.ts";
import { locate, type ReadingFlags } from "../last-run.ts";
import { print } from "../output.ts";

export async function run([name]: [string], flags: ReadingFlags): Promise<number> {
  removeNamedBaseline((await locate(flags)).root, name);
  print(flags, { removed: name }, () => `Removed the baseline "${name}".`);
  return 0;
}
