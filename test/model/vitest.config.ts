import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    name: "model",
    include: ["test/model/*.test.ts"],
    fileParallelism: false,
    testTimeout: 1_800_000,
    hookTimeout: 120_000,
  },
});
