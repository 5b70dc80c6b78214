import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Secrets } from "../../src/secrets/secrets.ts";
import { tempFolder } from "../support/project.ts";

/** A harness context whose network sends nothing, with `files` beside the case. */
export function createContext({ files = {}, paid = false, ...rest } = {}) {
  const root = tempFolder();
  const folder = (name) => (mkdirSync(join(root, name), { recursive: true }), join(root, name));
  for (const [file, content] of Object.entries(files)) {
    writeFileSync(join(folder(dirname(`case/${file}`)), file.split("/").at(-1)), content, { mode: 0o755 });
  }
  const seen = { sent: [], secrets: [], facts: {} };
  const network = {
    paid,
    rename() {},
    noteUnseen() {},
    send: async (request) => (seen.sent.push(request), new Response("reply")),
  };
  const runtime = {
    caseDir: folder("case"),
    folder,
    network: () => network,
    rename() {},
    secrets: new Secrets({ onAdd: (value) => seen.secrets.push(value) }),
    report: (facts) => Object.assign(seen.facts, facts),
  };
  return { prompt: "go", workspace: folder("workspace"), signal: new AbortController().signal, runtime, seen, ...rest };
}

/** The pids that a test's program wrote to a file, once it has written `count` of them. */
export function pidsIn(file, count) {
  const pids = readFileSync(file, "utf8").trim().split("\n").map(Number);
  if (pids.length < count) throw new Error(`Only ${pids.length} processes so far.`);
  return pids;
}

export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Starts a child, a child in a session of its own, and an orphan in another, and lists them in `pids`. */
export const FAMILY = `
  sleep 60 & echo $! >> pids
  env -i setsid sleep 60 & echo $! >> pids
  sh -c 'setsid sleep 60 & echo $! >> pids'
  wait`;
