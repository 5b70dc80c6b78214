import type { TestProjectConfiguration } from "vitest/config";
import { agentEvals } from "vitest-retread/config";

const unit: TestProjectConfiguration = {
  test: {
    name: "unit",
    include: ["test/**/*.test.ts"],
    exclude: ["test/{corpus,browser,agent-clis,model,package}/**", "**/node_modules/**"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
};

export default [unit, agentEvals({ include: ["examples/**/*.bench-case.{ts,yaml,yml}"] })];
