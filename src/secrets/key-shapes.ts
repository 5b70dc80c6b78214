import { type Edit, followsWord, spansOf, withoutOverlaps } from "../shared/edits.ts";
import { SECRETLINT_SHAPES } from "./secretlint-shapes.ts";

/** What secretlint's token patterns lack. */
const OWN_SHAPES = [
  // It takes these at one length only, which misses a key that was cut short or has a newer format.
  /sk-(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}/,
  /(?:gh[pousr]|github_pat)_\w{30,}/,
  /glpat-[\w-]{20,}/,
  /(?:gsk|hf|npm)_[A-Za-z0-9]{30,}/,
  // Other vendors' keys.
  /[sr]k_(?:live|test)_\w{16,}/,
  /AIza[\w-]{35,}/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /ya29\.[\w.-]{30,}/,
  /(?:xox[abeprs]|xapp-\d)-[\w-]{10,}/,
  /SG\.[\w-]{22}\.[\w-]{43,}/,
  /(?:r8_|xai-|pplx-|tvly-(?:dev-|prod-)?)[A-Za-z0-9]{30,}/,
  // Secrets that are known by what is around them.
  /-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[\w\s+/=\\:,]*(?:-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----)?/,
  /Bearer (?=[\w.~+/-]{0,80}\d)[\w.~+/-]{20,}=*/,
  /(?:Account|SharedAccess)Key=[\w+/]{20,}=*/,
  /\/services\/T\w+\/B\w+\/\w{20,}/,
  /\/api\/webhooks\/\d+\/[\w-]{40,}/,
  /\/bot\d{6,12}:[\w-]{30,}/,
  /:\/\/[^\s:/@"\\]{0,100}:[^\s/@"\\]{3,200}(?=@)/,
];
const KEY_SHAPES = [anyOf(OWN_SHAPES), anyOf(SECRETLINT_SHAPES)];
/** Found from its first dot, with the header behind it. From its start, a long run of `eyJ` would take quadratic time. */
const JSON_WEB_TOKEN = anyOf([/\.eyJ(?<=(eyJ[\w-]{8,})\.eyJ)[\w-]{8,}\.[\w-]{8,}/]);
/** The part of a shape that only announces the secret. */
const LEAD_IN = /^(?:Bearer |:\/\/[^:]*:|(?:Account|SharedAccess)Key=|\/bot|\/.*\/)/;

/** Writes `x{20,}` as `x{20}x*`, which V8 matches without a stack. A run of 20 MB would overflow it. */
function anyOf(shapes: RegExp[]): RegExp {
  const source = shapes.map((shape) => shape.source).join("|");
  return new RegExp(source.replace(/(\[[^\]]+\]|\\w)\{(\d+),\}/g, "$1{$2}$1*"), "g");
}

/** Where `text` holds something in the shape of a well-known key. */
export function findKeyShapes(text: string): Edit[] {
  const spans = [...KEY_SHAPES.flatMap((shapes) => spansOf(text, shapes)), ...findWebTokens(text)];
  const keys = spans.flatMap((span) => {
    const leadIn = LEAD_IN.exec(span.text)?.[0].length ?? 0;
    if (leadIn === 0 && isInsideOtherText(text, span)) return [];
    return { start: span.start + leadIn, end: span.end, text: span.text.slice(leadIn) };
  });
  return withoutOverlaps(keys);
}

function findWebTokens(text: string): Edit[] {
  if (!text.includes(".eyJ")) return [];
  return Array.from(text.matchAll(JSON_WEB_TOKEN), ({ 0: rest, 1: header, index }) => ({
    start: index - header!.length,
    end: index + rest.length,
    text: header + rest,
  }));
}

/** A key-shaped run in the middle of a word, or of a signature or other opaque blob, is there by chance. */
function isInsideOtherText(text: string, { start, end, text: found }: Edit): boolean {
  if (found.startsWith("-----")) return false;
  if (followsWord(text, start)) return true;
  const before = /[\w+/-]*$/.exec(text.slice(Math.max(0, start - 100), start))?.[0].length ?? 0;
  const after = /^[\w+/-]*/.exec(text.slice(end, end + 300))?.[0].length ?? 0;
  return before > 0 && !found.includes(".") && (before === 100 || before + found.length + after >= 300);
}
