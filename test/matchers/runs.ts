import { call, run, step } from "./support.ts";

export const coding = run([
  call("read_file", { path: "sum.ts" }, { result: "a - b" }),
  call("write_file", { path: "sum.ts", content: "a + b", options: { mode: 420, flags: ["w"] } }),
  call("shell", { command: "node --test" }, { result: '{"exitCode":0,"passed":3}' }),
  "Fixed.",
]);
export const failing = run([
  call("shell", { command: "ls /x" }, { result: "ENOENT", status: "error" }),
  call("read_file"),
]);
export const unsettled = run([call("shell", { command: "ls" }, { status: "answered" })]);
export const team = run([call("delegate"), step({ agent: "searcher", toolCalls: [call("search", { q: "x" })] })]);
