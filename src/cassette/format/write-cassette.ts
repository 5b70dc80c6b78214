import { isObject } from "../../shared/json.ts";
import { type Cassette, isBilled } from "../types.ts";
import { createDeltaWriter } from "./request-delta.ts";

export const FORMAT_VERSION = 2;
/** A value that is longer than this on one line is spread over several, down to single messages, tools and frames. */
const LINE_LENGTH = 160;

/** A cassette's text, laid out so that a changed message is a changed line. */
export function cassetteText({ case: owner, scripted, clock, volatile, exchanges }: Omit<Cassette, "text">): string {
  const deltaOf = createDeltaWriter();
  const file = {
    retread: FORMAT_VERSION,
    case: owner,
    scripted,
    clock: { ...clock, start: new Date(clock.start).toISOString(), end: new Date(clock.end).toISOString() },
    volatile: volatile.ids.length + Object.keys(volatile.places).length > 0 ? volatile : undefined,
    exchanges: exchanges.map((exchange) => {
      const { index, channel, kind, protocol, agent, judge, unfinished, after, gates, timing } = exchange;
      const { request, reply, digest } = exchange;
      const delta = deltaOf(exchange);
      return {
        call: {
          number: index,
          channel: channel.name,
          kind: isBilled(exchange) ? kind : undefined,
          protocol: protocol?.name,
          agent,
          judge,
          unfinished,
          after,
          gates,
          ...timing,
        },
        request: delta ? { ...request, body: undefined, ...delta } : request,
        reply,
        digest,
      };
    }),
  };
  return `${layOut(file, "", false)}\n`;
}

function layOut(value: unknown, indent: string, isItem: boolean): string {
  const line = JSON.stringify(value);
  if (typeof value !== "object" || value === null || isItem || line.length <= LINE_LENGTH) return line;
  const inner = `${indent} `;
  if (Array.isArray(value)) {
    const items = value.map((item: unknown) => layOut(item, inner, indent.length > 1));
    return `[\n${inner}${items.join(`,\n${inner}`)}\n${indent}]`;
  }
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${JSON.stringify(key)}: ${layOut(member, inner, indent.length > 4 && isObject(member))}`);
  return `{\n${inner}${members.join(`,\n${inner}`)}\n${indent}}`;
}
