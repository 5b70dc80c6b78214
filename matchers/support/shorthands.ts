import { nameOrRegExp } from "./arguments.ts";

/** Names that were given one by one, as a first argument that lists them. */
export function asList(names: unknown[]): unknown[] | false {
  return names.length > 0 && names.every((name) => nameOrRegExp.safeParse(name).success) && [names];
}
