import { type Edit, followsWord, spansOf } from "../shared/edits.ts";

const KEY_SHAPES = new RegExp(
  [
    /sk-(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}/,
    /[sr]k_(?:live|test)_\w{16,}/,
    /AIza[\w-]{35,}/,
    /ya29\.[\w.-]{30,}/,
    /gh[pousr]_\w{30,}/,
    /github_pat_\w{30,}/,
    /glpat-[\w-]{20,}/,
    /xox[abeprs]-[\w-]{10,}/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /(?:gsk_|hf_|npm_|r8_|xai-|pplx-|tvly-(?:dev-|prod-)?)[A-Za-z0-9]{30,}/,
    /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
    /-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\:,]*(?:-----END [A-Z ]*PRIVATE KEY-----)?/,
    /Bearer (?=[\w.~+/-]{0,80}\d)[\w.~+/-]{20,}=*/,
    /(?:Account|SharedAccess)Key=[\w+/]{20,}=*/,
    /\/services\/T\w+\/B\w+\/\w{20,}/,
    /\/api\/webhooks\/\d+\/[\w-]{40,}/,
    /:\/\/[^\s:/@"\\]{0,100}:[^\s/@"\\]{3,200}(?=@)/,
  ]
    .map((shape) => shape.source)
    .join("|"),
  "g",
);
/** The part of a shape that only announces the secret. */
const LEAD_IN = /^(?:Bearer |:\/\/[^:]*:|(?:Account|SharedAccess)Key=|\/.*\/)/;

/** Where `text` holds something in the shape of a well-known key. */
export function findKeyShapes(text: string): Edit[] {
  return spansOf(text, KEY_SHAPES).flatMap((span) => {
    const leadIn = LEAD_IN.exec(span.text)?.[0].length ?? 0;
    if (leadIn === 0 && isInsideOtherText(text, span)) return [];
    return { start: span.start + leadIn, end: span.end, text: span.text.slice(leadIn) };
  });
}

/** A key-shaped run in the middle of a word, or of a signature or other opaque blob, is there by chance. */
function isInsideOtherText(text: string, { start, end, text: found }: Edit): boolean {
  if (found.startsWith("-----")) return false;
  if (followsWord(text, start)) return true;
  const before = /[\w+/-]*$/.exec(text.slice(Math.max(0, start - 100), start))?.[0].length ?? 0;
  const after = /^[\w+/-]*/.exec(text.slice(end, end + 300))?.[0].length ?? 0;
  return before > 0 && !found.includes(".") && (before === 100 || before + found.length + after >= 300);
}
