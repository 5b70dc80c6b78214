import { defineConfig } from "vitest/config";
import { isolate } from "./isolate.ts";

isolate();

export default defineConfig({
  test: {
    name: "harnesses",
    include: ["test/agent-clis/*.test.ts"],
    testTimeout: 400_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
  },
});
