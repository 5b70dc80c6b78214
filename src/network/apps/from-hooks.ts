// A program that an import, a hook or a set-up started may be the agent's server. Cases take turns with such programs.
import { Attachment } from "../../shared/attachment.ts";
import { listenerOn } from "../gateway/own-servers.ts";
import { isLoopback } from "../hosts.ts";
import type { Recorder } from "../recorder/recorder.ts";
import { runsBeside } from "../recorder/shared-queue.ts";
import type { Address, Network } from "../types.ts";
import { appPorts } from "./ports.ts";
import { Turns } from "./turns.ts";

/** By the token of each gateway that belongs to no case, the ports on which its programs were found to listen. */
export const hookPrograms: Map<string, number[]> = new Map();

const turns = new Turns();
const taken = new WeakMap<object, Promise<void>>();
let served: Network | undefined;

/** The network of each execution's harness. */
export const harnessNetworks: Attachment<Recorder, Network> = new Attachment();

/**
 * Where the traffic of a program that `starter` shares with the cases belongs: to the case whose turn it is or, as for an MCP
 * server on standard input, to the only one that is running.
 */
export function servedBy(starter: Network): Network {
  if (!starter.isShared || starter.recorder?.hasEnded === false) return starter;
  const running = runsBeside(undefined);
  return served ?? (running.length === 1 ? harnessNetworks.get(running[0]!) : undefined) ?? starter;
}

export function forgetPrograms(token: string): void {
  for (const port of hookPrograms.get(token) ?? []) appPorts.delete(port);
  hookPrograms.delete(token);
}

/** Looks whether one of these programs listens at `target`. `none` says that one may yet. */
export function findProgramAt({ host, port }: Address): ReturnType<typeof listenerOn> {
  if (!isLoopback(host) || appPorts.has(port)) return "other";
  for (const [token, ports] of hookPrograms) {
    const listener = listenerOn(port, token);
    if (listener === "own") appPorts.set(port, "hook");
    if (listener === "own") ports.push(port);
    if (listener !== "other") return listener;
  }
  return "other";
}

/** Resolves once the programs serve the harness of `network`, as they do from then on until it has ended. */
export function takeTurn(network: Network): Promise<void> | undefined {
  const { recorder } = network;
  if (!recorder || recorder.hasEnded) return undefined;
  const take = async (): Promise<void> => {
    const endTurn = await turns.take(recorder);
    served = network;
    network.clock?.noteOtherClock();
    recorder.holdServer(() => {
      served = undefined;
      endTurn();
    });
  };
  return taken.get(recorder) ?? taken.set(recorder, take()).get(recorder);
}
