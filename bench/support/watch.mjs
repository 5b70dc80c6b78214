import { appendFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

/** Starts watch mode. `save` touches `file`, which holds `cases` cases, and gives the time until their verdict. */
export function startWatching(project, file, cases) {
  const child = project.spawnVitest(["--watch"]);
  const lines = child.iterable();
  const verdict = async () => {
    for (let line; line?.value !== "VERDICT";) {
      line = await lines.next();
      if (line.done) throw new Error(`Vitest stopped watching:\n${(await child).all}`);
    }
  };
  const save = async () => {
    // The file watcher drops a change that follows another too closely.
    await setTimeout(300);
    const start = performance.now();
    appendFileSync(project.path(file), "// saved\n");
    await verdict();
    const elapsed = performance.now() - start;
    const { passed, total } = project.json("timing.json");
    if (passed !== total || total > cases) throw new Error(`A save ran ${total} tests, and ${passed} passed.`);
    return elapsed;
  };
  const stop = () => {
    child.kill();
    return lines.return();
  };
  return { verdict, save, stop };
}
