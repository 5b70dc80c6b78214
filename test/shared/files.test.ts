import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { writeAtomic } from "../../src/shared/files.ts";
import { tempFolder } from "../support/project.ts";

test("writeAtomic writes through a link, and keeps the file's mode", () => {
  const folder = tempFolder();
  writeFileSync(join(folder, "real"), "old");
  chmodSync(join(folder, "real"), 0o600);
  symlinkSync("real", join(folder, "link"));
  writeAtomic(join(folder, "link"), "new");
  expect(readFileSync(join(folder, "real"), "utf8")).toBe("new");
  expect(statSync(join(folder, "real")).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder)).toEqual(["link", "real"]);
});

/** Past this limit the system writes what fits and then fails, as it does on a full disk. */
const limitFileSize = (bytes) => execaSync("prlimit", ["--pid", String(process.pid), `--fsize=${bytes}:`]);

test.runIf(process.platform === "linux").each([undefined, "output"])(
  "a write that only partly fits fails, and leaves the old file whole (staged in %s)",
  (output) => {
    const folder = tempFolder();
    const path = join(folder, "cassette.json");
    writeFileSync(path, "old");
    limitFileSize(2 ** 20);
    try {
      expect(() => writeAtomic(path, "x".repeat(2 ** 21), output && join(folder, output))).toThrow("EFBIG");
    } finally {
      limitFileSize("unlimited");
    }
    expect(readFileSync(path, "utf8")).toBe("old");
    expect(readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile())).toEqual([
      "cassette.json",
    ]);
  },
);
