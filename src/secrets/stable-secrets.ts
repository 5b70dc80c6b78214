import { digest } from "../shared/digest.ts";
import { applyEdits } from "../shared/edits.ts";
import type { Bindings } from "./bindings.ts";
import { editsOf, type FoundSecret } from "./found.ts";
import { findKeyShapes } from "./key-shapes.ts";
import { REDACTED } from "./secrets.ts";
import { secretMarker } from "./stored-secrets.ts";
import { isStockValue, PLACEHOLDER_KEY } from "./words.ts";

/** The recording that a run's texts are made stable for. */
export interface Recording {
  format: number;
  /** Whether it holds a value as it is. That is then no secret, whatever this run's variables hold. */
  holds: (value: string) => boolean;
}

/** Makes the function that writes a run's secrets the same way in every run: by name, where `named` and they have one. */
export function stableSecrets(
  bindings: Bindings,
  recording: Recording | undefined,
  named: boolean,
): (text: string) => string {
  const held = new Map<string, boolean>();
  const replace = ({ value }: FoundSecret): string | undefined => {
    const name = bindings.nameOf(value);
    if (name !== undefined) return named && recording && recording.format > 1 ? secretMarker(name) : REDACTED;
    if (!held.has(value)) held.set(value, bindings.samples.has(value) || (recording?.holds(value) ?? false));
    return held.get(value) ? undefined : REDACTED;
  };
  return (text) => {
    const edits = editsOf(bindings.secrets.find(text), replace, ({ decoded }, inside) => {
      return `[retread:redacted ${digest(applyEdits(decoded, inside))}]`;
    });
    return applyEdits(text, edits).replaceAll(PLACEHOLDER_KEY, REDACTED);
  };
}

/**
 * For the digests in a baseline beside a format 1 cassette, which were taken with only these removed: whole values from
 * variables and credentials, and key shapes. What is written as text passes through `stableSecrets` as well.
 */
export function format1Secrets(bindings: Bindings, { holds }: Recording): (text: string) => string {
  return (original) => {
    const shapes = findKeyShapes(original).filter((span) => isStockValue(span.text) || !holds(span.text));
    const text = applyEdits(
      original,
      shapes.map((span) => ({ ...span, text: REDACTED })),
    );
    const wasKnown = ({ origin, cut, value }: FoundSecret): boolean =>
      (origin === "variable" || origin === "credential") && !cut && !holds(value);
    const known = bindings.secrets.find(text).filter((found) => !("inside" in found) && wasKnown(found));
    return applyEdits(
      text,
      known.map(({ start, end }) => ({ start, end, text: REDACTED })),
    ).replaceAll(PLACEHOLDER_KEY, REDACTED);
  };
}
