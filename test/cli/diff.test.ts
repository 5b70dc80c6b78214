import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { diffCassettes } from "../../src/diff/diff-cassettes.ts";
import { diffMarkdown, diffText, headline } from "../../src/diff/diff-text.ts";
import { createProject, repo } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { calls, createCase, toolLoop } from "../support/trial.ts";

/** A project in a subfolder of a git repository. `record` writes one case's cassette, from a scripted provider. */
function reviewedProject() {
  const project = createProject({ "cassettes/notes.json": "{}" });
  const options = { cwd: project.root, env: { PATH: process.env.PATH, HOME: project.root } };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.test", ...args], options);
  git("init", "-qb", "main", "..");
  return {
    ...project,
    commit: () => [git("add", "cassettes"), git("commit", "-qm", "record")],
    diff: (ref = "main") => diffCassettes(ref, { root: project.root, cassettesDir: project.path("cassettes") }),
    async record(id, { system = "Be kind. Use tools.", order = 1, result = "shipped", answer = "Done." } = {}) {
      const { url } = await startProvider(({ turns }) => (turns.length > 2 ? answer : calls("get", { order })));
      const messages = [{ role: "system", content: system }];
      const fetchWithSystem = (address, init) => {
        const body = JSON.parse(init.body);
        return fetch(address, {
          ...init,
          body: JSON.stringify({ ...body, messages: [...messages, ...body.messages] }),
        });
      };
      const trial = createCase();
      const client = { apiKey: "dummy", fetch: fetchWithSystem };
      expect(
        (await trial.run("record", () => toolLoop({ get: () => result }, { url, client }))).message,
      ).toBeUndefined();
      project.write(
        `cassettes/${id.replace(/\W/g, "")}.json`,
        trial.text().replace('"case",', () => `${JSON.stringify(id)},`),
      );
    },
  };
}

test("says in one line what a prompt edit did, and shows each change once", async () => {
  const project = reviewedProject();
  for (const id of ["a", "b", "c", "gone"]) await project.record(id);
  project.commit();
  expect(headline(project.diff())).toBe("no cassette changed");
  project.write("cassettes/accepted/system-prompt.json", "{}");
  expect(headline(project.diff())).toBe("1 change accepted with no new recording");
  rmSync(project.path("cassettes/accepted"), { recursive: true });

  const system = "Be brief. Use tools.";
  await project.record("a", { system, order: 2, answer: "Other." });
  await project.record("b", { system, answer: "Finished." });
  await project.record("c", { system, result: "lost" });
  await project.record("new", { system });
  rmSync(project.path("cassettes/gone.json"));
  const { exitCode, stdout } = await project.retread(["diff", "main"]);
  expect(exitCode).toBe(0);
  expect(stdout.split("\n\n").slice(0, 3)).toEqual([
    "Since main: prompt: one sentence; tool calls changed in 1 of 4 cases; tool results changed in 1 of 4 cases; " +
      "1 answer reworded; recordings added for 1 case; recordings removed for 1 case.",
    "prompt: one sentence\n  In a, b, c:\n    - Be kind.\n    + Be brief.",
    'tool calls changed in 1 of 4 cases\n  In a:\n    - get({"order":1})\n    + get({"order":2})',
  ]);
});

test("keeps a model's and a user's text as text", async () => {
  const project = reviewedProject();
  const hostile = "```\n<img src=x> [link](http://example.test) @team \x1b[2J\n::error::x\n# Title";
  const id = "`<b>x</b>` [a](b)";
  await project.record(id);
  project.commit();
  await project.record(id, { system: hostile, answer: hostile });
  const markdown = diffMarkdown(project.diff());
  const html = new MarkdownIt({ html: true, linkify: true }).render(markdown);
  expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(["h3", "h4", "p", "strong", "code", "pre"]));
  expect(html).toContain("&lt;img src=x&gt;");
  expect(markdown).not.toMatch(/\p{Cc}(?<!\n)|^\s*::/mu);
});

test("reads format 1 on either side, and names a conflict and an unknown ref", async () => {
  const project = reviewedProject();
  const released = readdirSync(join(repo, "test/released"), { recursive: true })
    .filter((path) => /cassettes\/[^/]+\.json$/.test(path))
    .map((path) => join(repo, "test/released", path));
  await project.record("a");
  for (const [index, path] of released.entries()) cpSync(path, project.path(`cassettes/old-${index}.json`));
  project.commit();
  for (const [index, path] of released.entries())
    writeFileSync(project.path(`cassettes/old-${index}.json`), `${readFileSync(path, "utf8")}\n`);
  expect(project.diff()).toMatchObject({ changes: [{ kind: "rest" }], unreadable: [] });

  cpSync(project.path("cassettes/a.json"), project.path("cassettes/old-0.json"));
  cpSync(released[0], project.path("cassettes/a.json"));
  project.write("cassettes/old-1.json", "{\n<<<<<<< HEAD\n=======\n>>>>>>> x\n}");
  const text = diffText(project.diff());
  expect(text).toMatch(/tool calls changed in 2 of \d+ cases.*1 cassette could not be read/);
  expect(text).toContain("cassettes/old-1.json is corrupt: line 2 starts an unresolved merge conflict.");
  expect(() => project.diff("--output=x")).toThrow('git finds no commit "--output=x"');
});
