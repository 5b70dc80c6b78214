import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { terminalSummary } from "../../report/terminal.ts";
import { type ReadingFlags, locate, readLastReport } from "../last-run.ts";

export async function run(_args: string[], flags: ReadingFlags & { open?: boolean }): Promise<number> {
  const location = await locate(flags);
  const page = join(location.outputDir, "report.html");
  console.log(terminalSummary(readLastReport(location), { offerPage: !flags.open }));
  console.log(`\nThe full report is at ${pathToFileURL(page).href}`);
  if (flags.open) await (await import("open")).default(page);
  return 0;
}
