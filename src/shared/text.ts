/** `text` cut to at most `length` characters, with an ellipsis where it was cut. */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** "12,345". `toLocaleString` would load the locale data, which takes longer than a small replay. */
export function integer(amount: number): string {
  return String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 step", "2 steps". */
export function count(amount: number, noun: string): string {
  return `${integer(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** One word of a POSIX shell command, for commands that messages offer to paste. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
