/**
 * A value that one module keeps on another's objects, unseen by copies and comparisons. A `WeakMap` would do the same, but
 * V8's quick collections keep its values alive, and with them every finished trial's cassette and calls.
 */
export class Attachment<Owner extends object, Value> {
  readonly #key = Symbol("retread");

  get(owner: Owner): Value | undefined {
    return (owner as Record<symbol, Value | undefined>)[this.#key];
  }

  set(owner: Owner, value: Value): void {
    Object.defineProperty(owner, this.#key, { value, configurable: true });
  }
}

const getters = new Map<string, { reads: Attachment<object, () => unknown>; get: () => unknown }>();

/**
 * Gives `owner` an enumerable member that calls `read`. V8 puts an ordinary getter among its long-lived objects, where it
 * would keep all that it refers to, so the getter itself is shared.
 */
export function withGetter<Owner extends object, Name extends string, Value>(
  owner: Owner,
  name: Name,
  read: () => Value,
): Owner & Record<Name, Value> {
  if (!getters.has(name)) {
    const reads = new Attachment<object, () => unknown>();
    getters.set(name, {
      reads,
      get() {
        return reads.get(this)!();
      },
    });
  }
  const { reads, get } = getters.get(name)!;
  reads.set(owner, read);
  return Object.defineProperty(owner, name, { get, enumerable: true, configurable: true }) as Owner &
    Record<Name, Value>;
}
