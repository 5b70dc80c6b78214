// Every use of an interface that undici does not document. test/contracts/undici.test.ts checks each one.
import { createRequire } from "node:module";

interface Queue {
  push(this: Queue, item: object): void;
  shift(this: Queue): object | null;
}

const QUEUE_FILE = /[\\/]undici[\\/]lib[\\/](?:dispatcher|node)[\\/]fixed-queue\.js$/;
const watched = new WeakSet<Queue>();

/**
 * A pool whose connections are all busy keeps a request in a queue, and starts it once another has ended, in that other
 * one's asynchronous context. This tells of each request that enters or leaves the queue, in every loaded copy of npm's undici.
 */
export function watchPoolQueues(onEnter: (item: object) => void, onLeave: (item: object) => void): void {
  for (const [file, module] of Object.entries(createRequire(import.meta.url).cache)) {
    const queue = QUEUE_FILE.test(file) && (module!.exports as { prototype: Queue }).prototype;
    if (!queue || watched.has(queue)) continue;
    watched.add(queue);
    // oxlint-disable-next-line typescript/unbound-method
    const { push, shift } = queue;
    queue.push = function (item) {
      onEnter(item);
      push.call(this, item);
    };
    queue.shift = function () {
      const item = shift.call(this);
      if (item) onLeave(item);
      return item;
    };
  }
}
