import { isObject } from "../../shared/json.ts";

/** An export of one of the user's modules. */
export class Imported {
  readonly specifier: string;
  readonly name: string;

  constructor(specifier: string, name: string) {
    this.specifier = specifier;
    this.name = name;
  }
}

/** A call of a function that the generated module has in scope. */
export class Call {
  readonly callee: string | Imported;
  readonly args: unknown[];

  constructor(callee: string | Imported, ...args: unknown[]) {
    this.callee = callee;
    this.args = args;
  }
}

/** A name that the generated module has in scope. */
export class Variable {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

/** The JavaScript for a value, on one line. The user's text only ever appears inside a string literal. */
export function toCode(value: unknown, importOf: (imported: Imported) => string): string {
  const code = (item: unknown): string => toCode(item, importOf);
  if (value instanceof Imported) return importOf(value);
  if (value instanceof Variable) return value.name;
  if (value instanceof Call) {
    const callee = typeof value.callee === "string" ? value.callee : code(value.callee);
    return `${callee}(${value.args.map(code).join(", ")})`;
  }
  if (value instanceof RegExp) return `new RegExp(${code(value.source)}, ${code(value.flags)})`;
  if (Array.isArray(value)) return `[${value.map(code).join(", ")}]`;
  // A computed key keeps `__proto__` an ordinary field.
  if (isObject(value))
    return `{ ${Object.entries(value)
      .map(([key, item]) => `[${code(key)}]: ${code(item)}`)
      .join(", ")} }`;
  if (typeof value !== "string") return String(value);
  // Vite looks for `import.meta` and source map comments in the text of a module, and counts these two as line breaks.
  return JSON.stringify(value).replace(/[\u2028\u2029]|(?<=import)\.|[#@](?=\s*source)/g, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}
