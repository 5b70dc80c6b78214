import type { Network } from "../types.ts";

const COMMAND_START = String.raw`(?:^|[;&|(\n]|\s-\w*c\s)\s*(?:\w+=\S*\s+)*(?:\S*/)?`;
/** Programs that never read the proxy variables, and the ways of telling the others not to. */
const IGNORES_PROXY = new RegExp(
  [
    String.raw`${COMMAND_START}(ssh|scp|sftp|nc|ncat|netcat|socat|telnet|psql|mysql|mariadb|redis-cli|mongosh|java|docker|podman|env\s+(?:-i|--ignore-environment))(?:\s|$)`,
    String.raw`\s(--no-?proxy)\b`,
    String.raw`\b((?:no|https?|all)_proxy)=`,
    String.raw`\b(?:unset|env\s+-u)\s+(\w+_proxy|NODE_OPTIONS)\b`,
  ].join("|"),
  "i",
);

/** Names a program in the result if its command line shows that its traffic will not come to the gateway. */
export function noteUnwatched(network: Pick<Network, "noteUnseen">, args: string[]): void {
  const sign = IGNORES_PROXY.exec(args.join(" "))?.slice(1).find(Boolean);
  if (sign) network.noteUnseen(`a program that ignores the proxy variables (${sign})`);
}
