// The thread that serves a program while the thread that started it is blocked.
import { workerData } from "node:worker_threads";
import { Gateway } from "./gateway.ts";
import type { Order, OrderReply, ThreadLink } from "./while-blocked.ts";

const { port, answered } = workerData as ThreadLink;
const attempts = new Map<string, [string, number]>();
let reachable: Order = null;

function mayConnect(host: string, hostPort: number): boolean {
  if (!reachable) return false;
  attempts.set(`${host}:${hostPort}`, [host, hostPort]);
  return reachable.test(`${host}:${hostPort}`);
}

const { address, token } = new Gateway({
  mayConnect,
  async send({ url, ...request }) {
    if (mayConnect(url.hostname, Number(url.port || (url.protocol === "https:" ? 443 : 80)))) {
      return fetch(url, { ...request, redirect: "manual" });
    }
    return new Response(`Retread refused this request: ${url.host} is not in allowHosts.\n`, { status: 400 });
  },
});

port.on("message", (order: Order) => {
  reachable = order;
  port.postMessage({ address, token, attempts: [...attempts.values()] } satisfies OrderReply);
  attempts.clear();
  Atomics.store(answered, 0, 1);
  Atomics.notify(answered, 0);
});
