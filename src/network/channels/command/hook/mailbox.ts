import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, RetreadError } from "../../../../shared/errors.ts";
import type { Recorder } from "../../../recorder/recorder.ts";
import { ifThere } from "../files.ts";
import { WRAPPER } from "./script.ts";
import { Slot } from "./slot.ts";

/** The folder that holds the hook and its slots, until the run ends. */
export class Mailbox {
  readonly folder: string;
  readonly wrapper: string;
  readonly slots = new Map<string, Slot>();
  readonly #recorder: Recorder;
  isClosed = false;

  /** Sandboxes that hide `/tmp` leave `/var/tmp` in sight. */
  constructor(recorder: Recorder, parent = "/var/tmp") {
    this.folder = ifThere(() => mkdtempSync(join(parent, "retread-"))) ?? mkdtempSync(join(tmpdir(), "retread-"));
    this.wrapper = join(this.folder, "wrap");
    this.#recorder = recorder;
    writeFileSync(this.wrapper, WRAPPER);
    recorder.onClose(() => this.close());
  }

  open(name: string, onClose?: () => void): Slot {
    const slot = new Slot(join(this.folder, name), () => {
      this.slots.delete(name);
      onClose?.();
    });
    this.slots.set(name, slot);
    return slot;
  }

  /** Closes a slot when `work` has ended. A fault in it fails the trial, since the command's output may be lost. */
  attend(slot: Slot, work: Promise<void>): void {
    void work
      .catch((cause: unknown) => {
        const message = `Retread could not pass on a command's output: ${messageOf(cause)}`;
        this.#recorder.refuse({}, new RetreadError("inconclusive", message, { cause }));
      })
      .finally(() => slot.close());
  }

  close(): void {
    this.isClosed = true;
    for (const slot of this.slots.values()) slot.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
