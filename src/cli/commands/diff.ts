import { diffCassettes } from "../../diff/diff-cassettes.ts";
import { diffMarkdown, diffText, headline } from "../../diff/diff-text.ts";
import { exitCodeOf } from "../../results/exit-code.ts";
import { configError } from "../../shared/errors.ts";
import { locate, type ReadingFlags } from "../last-run.ts";
import { print } from "../output.ts";

export async function run([ref = "HEAD"]: string[], flags: ReadingFlags & { markdown?: boolean }): Promise<number> {
  if (flags.json && flags.markdown) throw configError("retread diff prints either --json or --markdown. Choose one.");
  const diff = diffCassettes(ref, await locate(flags));
  print(flags, { summary: headline(diff), ...diff }, () => (flags.markdown ? diffMarkdown(diff) : diffText(diff)));
  return diff.unreadable.length > 0 ? exitCodeOf("bad-configuration") : 0;
}
