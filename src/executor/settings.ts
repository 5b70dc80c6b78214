import { join } from "node:path";
import type { RunSettings } from "./types.ts";

/** The settings of a project that configures nothing. */
export function defaultSettings(root: string): RunSettings {
  return {
    root,
    mode: "replay",
    cassettesDir: join(root, "cassettes"),
    outputDir: join(root, ".retread"),
    seed: 0,
    checkReplay: true,
    providerRetries: 2,
    allowHosts: [],
    ignoreHosts: [],
    ignore: [],
    prices: {},
  };
}
