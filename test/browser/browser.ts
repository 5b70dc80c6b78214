import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { writeReports } from "../../src/report/write-reports.ts";
import { tempFolder } from "../support/project.ts";

const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
    .find(existsSync);
if (!executablePath) throw new Error("These tests need Chromium. Put it on PATH, or set CHROMIUM to its path.");

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
afterAll(() => browser.close());

/** Opens a page from disk, offline. The test fails if the page logs an error or asks for anything but itself. */
export async function openFile(path, hash = "", options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const url = pathToFileURL(path).href;
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url + hash);
  const card = (name) => page.getByRole("region", { name, exact: true });
  const texts = (selector) => expect.poll(() => page.locator(selector).allTextContents());
  return { page, card, texts, problems };
}

export async function openReport(report, hash, options) {
  const folder = tempFolder();
  await writeReports(report, folder);
  return openFile(join(folder, "report.html"), hash, options);
}
