import { defineConfig } from "vitest/config";
import { isolate } from "../isolate.ts";

isolate();

export default defineConfig({
  test: { name: "mutations", include: ["test/agent-clis/sessions/*.test.ts"], testTimeout: 900_000 },
});
