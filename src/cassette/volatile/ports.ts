/** A loopback address with a port in the range that the system hands out. */
export const FREE_PORT = /(?:127\.0\.0\.1|localhost|\[::1\]):(?:327[6-9]\d|32[89]\d\d|3[3-9]\d{3}|[4-6]\d{4})(?!\d)/g;

/** A port that the check replay saw change, as that of a server which a program starts. */
export const CHANGING = "changes";
const LISTENING = "listen";

/** Where the ports of this run came from. One with no such origin is a constant, however it looks. */
export class PortOrigins {
  readonly #assigned: ReadonlySet<number>;
  readonly #provided: object;

  /** `assigned` are the ports that the system gave to this process's servers. `provided` is what the test runner was given. */
  constructor(assigned: ReadonlySet<number> = new Set(), provided: object = {}) {
    this.#assigned = assigned;
    this.#provided = provided;
  }

  /** `listen`, or the names of the variables and provided values that hold the address's port. */
  of(address: string): string[] {
    const port = portOf(address);
    const holdsPort = new RegExp(String.raw`(?:^|[:"])${port}(?!\d)`);
    const given = [...Object.entries(process.env), ...Object.entries(this.#provided)] as [string, unknown][];
    const names = given.flatMap(([name, value]) => (holdsPort.test(JSON.stringify(value) ?? "") ? `$${name}` : []));
    return this.#assigned.has(port) ? [...names, LISTENING] : names;
  }
}

export function portOf(address: string): number {
  return Number(address.slice(address.lastIndexOf(":") + 1));
}
