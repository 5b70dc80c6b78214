import { execa } from "execa";
import { expect, test } from "vitest";
import { createTauProject, workloadUrl } from "./tau.ts";

test("one edited sentence is one change in 200 real conversations, and accepting it hides nothing else", async () => {
  const project = createTauProject();
  const git = async (...args) => (await execa("git", args, { cwd: project.root })).stdout;
  expect((await project.record()).exitCode).toBe(0);
  project.write(".gitignore", "node_modules\n.retread\n");
  await git("init");
  await git("add", "-A");

  const [from, to] = ["You should only make one tool call at a time", "You may make several tool calls at a time"];
  const edit = `for (const { traj } of runs) traj[0].content = traj[0].content.replace("${from}", "${to}");`;
  project.edit("tau.ts", "const client =", `${edit}\n  const client =`);
  const edited = await project.vitest();
  const lines = edited.output.split("\n").length;
  expect(edited.exitCode).toBe(1);
  expect(project.report().summary.changes).toMatchObject([
    { where: "the system prompt", diff: expect.stringContaining(to), cases: { length: 200 } },
  ]);
  expect(lines, edited.output).toBeLessThanOrEqual(300);

  // The provider has stopped, so nothing can be spent.
  expect((await project.retread(["accept"])).exitCode).toBe(0);
  const stale = await project.vitest();
  expect(stale.exitCode, stale.output).toBe(0);
  expect(project.report().summary).toMatchObject({ passed: 200, stale: 200, tokensSpent: 0, changes: [] });
  await git("add", "--intent-to-add", "-A");
  const bytes = Buffer.byteLength(await git("diff"));
  console.log(`${lines} lines of output, and a diff of ${bytes} bytes`);
  expect(bytes).toBeLessThan(30_000);

  const { traj } = (await import(workloadUrl)).runs[137];
  const message = traj.findIndex(({ role }) => role === "tool");
  expect((await project.vitest([], { TAMPER: `137:${message}` })).exitCode).toBe(1);
  expect(project.report().summary).toMatchObject({
    passed: 199,
    failed: 1,
    changes: [{ where: `the result of ${traj[message].name}`, cases: ["tau-137"] }],
  });
});
