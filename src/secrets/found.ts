import type { Edit } from "../shared/edits.ts";

/**
 * Why a value counts as a secret: a variable or a template's `.env` file holds it, it was sent or issued as a credential,
 * it has a key's shape, the text before it announces one, `redact` names it, or it takes a recorded secret's place.
 */
export type Origin = "variable" | "file" | "credential" | "shape" | "label" | "personal" | "replayed";

interface Place {
  start: number;
  end: number;
  isUrlEncoded?: boolean;
}

/** A secret in a text. */
export interface FoundSecret extends Place {
  value: string;
  origin: Origin;
  /** Only so many of its first characters stand there or, when negative, of its last. */
  cut?: number;
}

/** Base64 that holds secrets, from the first of them to its end. */
export interface FoundBase64 extends Place {
  /** One character for each byte. */
  decoded: string;
  alphabet: "base64" | "base64url";
  inside: Found[];
}

export type Found = FoundSecret | FoundBase64;

/** The secrets themselves, also those inside Base64. */
export function secretsOf(found: Found[]): FoundSecret[] {
  return found.flatMap((each) => ("inside" in each ? secretsOf(each.inside) : each));
}

/** Edits that replace each secret for which `replace` gives a text. `wrap` writes Base64 whose content has such edits. */
export function editsOf(
  found: Found[],
  replace: (secret: FoundSecret) => string | undefined,
  wrap: (base64: FoundBase64, edits: Edit[]) => string,
): Edit[] {
  return found.flatMap((each) => {
    const edits = "inside" in each ? editsOf(each.inside, replace, wrap) : [];
    const text = "inside" in each ? (edits.length > 0 ? wrap(each, edits) : undefined) : replace(each);
    return text === undefined ? [] : { start: each.start, end: each.end, text };
  });
}
