import { spansOf } from "../../shared/edits.ts";
import { MOMENT } from "./moment-text.ts";
import { TOKEN } from "./tokens.ts";

const TOKENS = new RegExp(TOKEN, "g");
const TOKEN_HERE = new RegExp(TOKEN, "y");
const MOMENT_HERE = new RegExp(MOMENT.source, "y");
const LONGEST_MOMENT = 100;

/** A part of a recorded text, and the place in this run's text at which it should stand. */
export interface Walk {
  literal: string;
  current: string;
  position: number;
}

/** Where `literal` ends in `current`, if the two differ only in moments that `allows` accepts. */
export function pastMoments(
  { literal, current, position }: Walk,
  allows: (recorded: string, current: string) => boolean,
): number | undefined {
  for (let done = 0; ;) {
    const from = done;
    while (done < literal.length && literal[done] === current[position + done - from]) done++;
    if (done === literal.length) return position + done - from;
    const near = Math.max(from, done - LONGEST_MOMENT);
    const moment = spansOf(literal.slice(near, done + LONGEST_MOMENT), MOMENT).find(
      ({ start, end }) => near + start <= done && done <= near + end,
    );
    if (!moment) return undefined;
    MOMENT_HERE.lastIndex = position += near + moment.start - from;
    const other = MOMENT_HERE.exec(current)?.[0];
    if (!other || other === moment.text || !allows(moment.text, other)) return undefined;
    position += other.length;
    done = near + moment.end;
  }
}

/** A token of the recorded text, and the other one that this run has in its place. */
export interface ChangedToken {
  recorded: string;
  current: string;
  /** Where each starts in its own text. */
  start: number;
  position: number;
}

/** Where `literal` ends in `current`, if the two differ only in tokens that `allows` accepts. */
export function pastTokens(
  { literal, current, position }: Walk,
  allows: (token: ChangedToken) => boolean,
): number | undefined {
  let done = 0;
  for (const { text: recorded, start, end } of spansOf(literal, TOKENS)) {
    if (!current.startsWith(literal.slice(done, start), position)) return undefined;
    position += start - done;
    done = end;
    TOKEN_HERE.lastIndex = position;
    const other = TOKEN_HERE.exec(current)?.[0] ?? "";
    // A token such as `order-` is cut short by the span that follows it.
    const isSame =
      other === recorded || (done === literal.length && /[-_]$/.test(recorded) && other.startsWith(recorded));
    if (!isSame && !allows({ recorded, current: other, start, position })) return undefined;
    position += (isSame ? recorded : other).length;
  }
  return current.startsWith(literal.slice(done), position) ? position + literal.length - done : undefined;
}
