import { spawnSync } from "node:child_process";
import { closeSync, constants, mkdirSync, openSync, readSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { withNetwork } from "../../../context.ts";
import { ifThere } from "../files.ts";

/** From the shell: its questions, the command's two outputs and its input, and the relay's word that it has done an order. */
const INWARD = ["ask", "1", "2", "in", "done"] as const;
/** To the shell, and to its relay, the process that writes to the harness. `feed` is the shell's own. */
const OUTWARD = ["told", "relay"] as const;

type Inward = (typeof INWARD)[number];

/** The named pipes through which one command's shell and Retread talk. */
export class Slot {
  readonly folder: string;
  readonly #outward: Record<string, number> = {};
  readonly #inward = new Map<Inward, { fd: number; socket: Socket }>();
  readonly #onClose: () => void;
  #isClosed = false;

  constructor(folder: string, onClose: () => void) {
    this.folder = folder;
    this.#onClose = onClose;
    mkdirSync(folder);
    makePipes(folder, [...INWARD, ...OUTWARD, "feed"]);
    for (const name of OUTWARD) this.#outward[name] = openSync(join(folder, name), constants.O_RDWR);
    for (const name of INWARD) {
      const fd = openSync(join(folder, name), constants.O_RDONLY | constants.O_NONBLOCK);
      this.#inward.set(name, { fd, socket: new Socket({ fd, writable: false }).on("error", () => {}) });
    }
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  from(name: Inward): Socket {
    return this.#inward.get(name)!.socket;
  }

  /** Hands all that is waiting in a pipe to its listeners now. Says whether anything can still write to it. */
  drain(name: Inward): boolean {
    const { fd, socket } = this.#inward.get(name)!;
    while (socket.read() !== null);
    // A process that was left running may write without end, and a pipe holds no more than this.
    for (let reads = 0; reads < 16 && !socket.destroyed; reads++) {
      const buffer = Buffer.allocUnsafe(2 ** 16);
      const length = ifThere(() => readSync(fd, buffer));
      if (length === undefined) return true;
      if (length === 0) return false;
      socket.emit("data", buffer.subarray(0, length));
    }
    return !socket.destroyed;
  }

  tell(name: (typeof OUTWARD)[number], text: string): void {
    if (!this.#isClosed) writeSync(this.#outward[name]!, text);
  }

  /** Leaves a piece of output for the relay. */
  put(piece: Buffer): void {
    if (!this.#isClosed) writeFileSync(join(this.folder, "piece"), piece);
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    rmSync(this.folder, { recursive: true, force: true });
    for (const fd of Object.values(this.#outward)) closeSync(fd);
    for (const { socket } of this.#inward.values()) socket.destroy();
    this.#onClose();
  }
}

export function makePipes(folder: string, names: string[]): void {
  const env = { PATH: `/usr/bin:${process.env.PATH}` };
  const { status, error, stderr } = withNetwork(null, () => spawnSync("mkfifo", names, { cwd: folder, env }));
  if (status !== 0) throw new Error(`mkfifo failed in ${folder}: ${error?.message ?? stderr.toString()}`);
}
