import { defineHarness } from "vitest-retread";
import { ask } from "./ask.mjs";

export const harness = defineHarness({ name: "small", run: ({ prompt }) => ask(prompt) });
