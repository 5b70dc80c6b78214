import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { Network } from "../types.ts";
import { builtFile } from "../../shared/built-file.ts";

/** What the proxy thread is given. It raises `answered` after each reply to an order. */
export interface ThreadLink {
  port: MessagePort;
  answered: Int32Array;
}

/** Opens the proxy to the `host:port`s that match, or with `null` shuts it. */
export type Order = RegExp | null;

export interface OrderReply {
  address: string;
  token: string;
  /** Each host and port that was asked for since the order before. */
  attempts: [string, number][];
}

const ANSWER_MS = 30_000;
let link: ThreadLink | undefined;

/**
 * Runs `work`, which blocks this thread until a program ends, with a proxy on another thread. The cassette is out of
 * that thread's reach, so all of the program's traffic counts as tunnelled.
 */
export function whileBlocked<T>(network: Network, work: (proxy: { address: string; token: string }) => T): T {
  const proxy = order(network.reachable);
  try {
    return work(proxy);
  } finally {
    for (const [host, port] of order(null).attempts) network.mayConnect(host, port);
  }
}

function order(message: Order): OrderReply {
  const { port, answered } = (link ??= startThread());
  Atomics.store(answered, 0, 0);
  port.postMessage(message);
  Atomics.wait(answered, 0, 0, ANSWER_MS);
  const reply = receiveMessageOnPort(port);
  if (!reply) throw new Error("Retread's proxy thread did not answer, so a program's traffic could not be watched.");
  return reply.message as OrderReply;
}

function startThread(): ThreadLink {
  const { port1, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const options = { workerData: { port: port2, answered }, transferList: [port2], execArgv: [], env: {} };
  new Worker(builtFile("network/gateway/proxy-thread"), options).unref();
  return { port: port1, answered };
}
