/** The variables that hold a stand-in now. Cases that run side by side share them. */
const supplied = new Map<string, { value: string; before: string | undefined; users: number }>();

/** Whether a variable holds a stand-in, and no value of the user's. */
export function isSupplied(name: string): boolean {
  return supplied.has(name) && supplied.get(name)!.value === process.env[name];
}

/**
 * Gives a variable a stand-in, unless it has a value of its own. An empty one has none: that is how a CI job gets a secret
 * that it may not see. Returns the function that takes the stand-in back.
 */
export function supplyVariable(name: string, standIn: () => string): () => void {
  if (!process.env[name]) {
    supplied.set(name, { value: standIn(), before: process.env[name], users: 0 });
    process.env[name] = supplied.get(name)!.value;
  }
  if (!isSupplied(name)) return () => undefined;
  const entry = supplied.get(name)!;
  entry.users++;
  return () => {
    if (--entry.users > 0 || supplied.get(name) !== entry) return;
    if (isSupplied(name) && entry.before === undefined) delete process.env[name];
    else if (isSupplied(name)) process.env[name] = entry.before;
    supplied.delete(name);
  };
}
