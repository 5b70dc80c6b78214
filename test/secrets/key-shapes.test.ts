import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SHAPES_FILE, shapesModule } from "../../scripts/update-key-shapes.mjs";
import { findKeyShapes } from "../../src/secrets/key-shapes.ts";

const found = (text) => findKeyShapes(text).map(({ start, end }) => text.slice(start, end));
const fill = (length, from = "a1B2") => "".padEnd(length, from);
const webToken = `eyJ${fill(20)}eyJ${fill(9)}.eyJ${fill(30)}.${fill(43)}`;

/** Made up: each is a prefix and the number of characters after it. */
const KEYS = Object.entries({
  "sk-": 20,
  "sk-ant-api03-": 95,
  sk_live_: 16,
  rk_test_: 24,
  AIza: 35,
  "ya29.": 30,
  ghp_: 30,
  ghs_: 200,
  github_pat_: 30,
  "glpat-": 200,
  "xoxe-": 10,
  "xapp-1-": 40,
  gsk_: 30,
  hf_: 30,
  npm_: 30,
  r8_: 30,
  "xai-": 30,
  "pplx-": 30,
  "tvly-dev-": 30,
  [`SG.${fill(22, "a-1")}.`]: 43,
  shpat_: 32,
  lin_api_: 40,
  ntn_12345678901: 35,
  "hvs.": 95,
  glc_: 40,
  vck_: 24,
  dapi: 32,
  dckr_pat_: 27,
  figd_: 40,
}).map(([prefix, length]) => prefix + fill(length));
KEYS.push(`AKIA${fill(16, "A1")}`, `ASIA${fill(16, "A1")}`, webToken);

test("the copy of secretlint's patterns is up to date: run scripts/update-key-shapes.mjs", async () => {
  expect(readFileSync(SHAPES_FILE, "utf8")).toBe(await shapesModule());
});

test.for(KEYS)("finds %s, also after an escape, but not inside a word", (key) => {
  for (const before of ["", "key=", '"', String.raw`a\n`, "a%20"]) expect(found(`${before}${key}", b`)).toEqual([key]);
  expect(found(`word${key}`)).toEqual([]);
});

test("finds each of several keys once, in order", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...KEYS)), fc.constantFrom(" ", "\n", '","', " Bearer "), (keys, gap) => {
      expect(found(keys.join(gap))).toEqual(keys);
    }),
    { seed: 1 },
  );
});

test("finds a PGP private key", () => {
  const key = `-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n${fill(64)}\n-----END PGP PRIVATE KEY BLOCK-----`;
  expect(found(`${key}\nrest`)).toEqual([key]);
});

test.for(["SG.Window.close()", "xapp-status-applet", "postgres://db.example/shop", "// secretlint-disable"])(
  "finds nothing in %s",
  (text) => expect(found(text)).toEqual([]),
);

test("finds a key that runs on for 20 MB", () => {
  expect(findKeyShapes(`AIza${fill(2e7)}`)).toMatchObject([{ start: 0, end: 2e7 + 4 }]);
});

test.for(["eyJ", "eyJ-", "hvs.", "glc_", "ops_ey", "://a:"])("finds a key after 4 MB of %s", (start) => {
  expect(found(`${fill(4e6, start)} ${webToken}`).at(-1)).toBe(webToken);
});
