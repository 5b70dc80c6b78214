import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { terminalSummary } from "../../report/terminal.ts";
import { type ReadingFlags, lastReportPath, readLastReport, rootOf } from "../last-run.ts";

export async function run(_args: string[], flags: ReadingFlags & { open?: boolean }): Promise<number> {
  const root = rootOf(flags);
  const page = join(dirname(lastReportPath(root)), "report.html");
  console.log(terminalSummary(readLastReport(root), { offerPage: !flags.open }));
  console.log(`\nThe full report is at ${pathToFileURL(page).href}`);
  if (flags.open) await (await import("open")).default(page);
  return 0;
}
