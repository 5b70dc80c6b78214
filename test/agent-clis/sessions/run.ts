// Records every session on every CLI, and replays it as another machine would.
// npm run test:sessions -- [CLI...] [--only SESSION,...] [--replays N] [--commands MODE] [--keep]
import { parseArgs } from "node:util";
import { clis } from "../clis.mjs";
import { isolate } from "../isolate.ts";
import { sessions } from "./sessions.ts";

isolate();
const { conditions, createSessions } = await import("./machines.ts");
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string" },
    replays: { type: "string", default: "1" },
    commands: { type: "string" },
    keep: { type: "boolean" },
  },
});
const names = values.only?.split(",") ?? Object.keys(sessions);

function show(title, results) {
  const failed = results.filter(({ fault }) => fault);
  const outputs = results.flatMap(({ commandOutputs }) => commandOutputs);
  const pinned = outputs.filter(({ unpinned }) => !unpinned);
  console.log(
    `${title}: ${results.length - failed.length} of ${names.length}; pinned outputs that differed: ${pinned.length}`,
  );
  for (const { id, fault } of failed)
    console.log(`  ${id}: ${fault.split("\nCassette:")[0].slice(0, 1500).replaceAll("\n", "\n    ")}`);
  for (const { command, unpinned } of outputs) if (unpinned) console.log(`  Not pinned: ${command}: ${unpinned}`);
  if (failed.length > 0 || results.length < names.length) process.exitCode = 1;
}

console.log(`Replays: ${conditions}.`);
for (const cli of positionals.length > 0 ? positionals : Object.keys(clis)) {
  const project = createSessions(cli, names);
  try {
    show(`${cli} recorded`, await project.record());
    for (let round = 0; round < Number(values.replays); round++)
      show(`${cli} replayed`, await project.replayElsewhere(values.commands));
  } finally {
    if (values.keep) console.log(`  Kept: ${project.folder}`);
    else project.remove();
  }
}
