import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commandHarness } from "../../src/harness/index.ts";
import { verify } from "../../src/verify/index.ts";
import { repo } from "../support/project.ts";
import { createCase } from "../support/trial.ts";

const canSandbox = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).status === 0;

function run(workdir, script, options) {
  const harness = commandHarness({ command: ["sh", "-c", script], sandbox: { workdir } });
  return createCase({ script: [] }).run("replay", (context) => harness.run(context), { harness, ...options });
}

describe.runIf(canSandbox)("sandbox: { workdir }", () => {
  test.each(["/retread-app", "/usr/retread/app", "/var/tmp"])(
    "the set-up, agent and verifier all work in %s",
    async (workdir) => {
      const wasThere = existsSync(workdir);
      const verdicts = [];
      const { message, trajectory } = await run(
        workdir,
        `pwd -P; cat link; echo agent > ${workdir}/out; touch ../x || echo confined`,
        {
          setup: [`pwd -P > made && ln -s ${workdir}/made link`],
          async check(given) {
            const command = `cat ${workdir}/out ${workdir}/hidden; rm ${workdir}/out`;
            await verify.compiled(given, { command, files: { hidden: "hidden" }, stdout: "agent\nhidden" });
            await verify.compiled(given, { command: ["cat", "out"], stdout: "agent" });
            verdicts.push(await verify.compiled(given, { command: ["no-such-program"], enforce: false }));
          },
        },
      );
      expect(message).toBeUndefined();
      expect(trajectory.finalResponse).toBe(`${workdir}\n${workdir}\nconfined`);
      expect(trajectory.files).toEqual([{ path: "out", change: "added" }]);
      expect(verdicts).toMatchObject([{ outcome: "inconclusive" }]);
      expect([existsSync(workdir), existsSync(join(workdir, "out"))]).toEqual([wasThere, false]);
    },
  );

  test.each([
    [
      "ends the test process",
      'require("node:test").it("a", () => require("./code.js"))',
      "ended the test process early",
    ],
    ["empties the tests", "", "no test ran"],
  ])("an agent that %s there does not pass", async (_, tests, reason) => {
    const { message } = await run("/retread-app", `echo 'process.exit(0)' > code.js; echo '${tests}' > a.test.js`, {
      check: (given) => verify.compiled(given, { command: ["node", "--test"] }),
    });
    expect(message).toContain(reason);
  });

  test("one that would hide Retread itself is refused", async () => {
    expect(await run(repo, "true")).toMatchObject({
      failureClass: "bad-configuration",
      message: expect.stringContaining("would hide"),
    });
  });
});
