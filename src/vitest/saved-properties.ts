type Descriptors = Map<PropertyKey, PropertyDescriptor>;

/** The own properties of some objects at one moment, which can be put back. No getter is called. */
export class SavedProperties {
  readonly #saved: Map<object, Descriptors>;

  constructor(objects: readonly object[]) {
    this.#saved = new Map(objects.map((object) => [object, descriptorsOf(object)]));
  }

  has(object: object, key: PropertyKey): boolean {
    return this.#saved.get(object)?.has(key) ?? false;
  }

  /** Puts back what has changed, and says whether anything had. */
  restore(): boolean {
    const changes = this.#changes();
    for (const [object, key] of changes) {
      const descriptor = this.#saved.get(object)!.get(key);
      if (descriptor) Reflect.defineProperty(object, key, descriptor);
      else Reflect.deleteProperty(object, key);
    }
    return changes.length > 0;
  }

  /** Makes `restore` leave alone what has changed since `earlier` was saved. */
  keepChangesSince(earlier: SavedProperties): void {
    for (const [object, key] of earlier.#changes()) {
      const descriptor = Reflect.getOwnPropertyDescriptor(object, key);
      if (descriptor) this.#saved.get(object)?.set(key, descriptor);
      else this.#saved.get(object)?.delete(key);
    }
  }

  #changes(): [object, PropertyKey][] {
    return [...this.#saved].flatMap(([object, before]) => {
      const now = descriptorsOf(object);
      return [...new Set([...before.keys(), ...now.keys()])]
        .filter((key) => !isSame(before.get(key), now.get(key)))
        .map((key): [object, PropertyKey] => [object, key]);
    });
  }
}

function descriptorsOf(object: object): Descriptors {
  return new Map(Reflect.ownKeys(object).map((key) => [key, Reflect.getOwnPropertyDescriptor(object, key)!]));
}

function isSame(a: PropertyDescriptor | undefined, b: PropertyDescriptor | undefined): boolean {
  return a !== undefined && b !== undefined && Object.is(a.value, b.value) && a.get === b.get;
}
