// Runs inside the sandbox: offers the gateway at its usual port on the sandbox's own loopback, and starts the program.
import { spawn } from "node:child_process";
import { connect, createServer } from "node:net";
import { constants } from "node:os";

const [socket, port, file, ...args] = process.argv.slice(2) as [string, string, string, ...string[]];

createServer({ allowHalfOpen: true, noDelay: true }, (program) => {
  const gateway = connect({ path: socket, allowHalfOpen: true });
  program.on("error", () => gateway.destroy());
  gateway.on("error", () => program.destroy());
  program.pipe(gateway).pipe(program);
}).listen(Number(port), "127.0.0.1", () => {
  spawn(file, args, { stdio: "inherit" }).on("exit", (code, signal) => {
    process.exit(code ?? 128 + constants.signals[signal!]);
  });
});
