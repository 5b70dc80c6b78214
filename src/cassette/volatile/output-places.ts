import { applyEdits, spansOf } from "../../shared/edits.ts";
import { hasShapeOf } from "./id-shape.ts";
import { VOLATILE } from "./stable-text.ts";
import { isMoment, looksRandom, TOKEN, variationOf } from "./tokens.ts";

const TOKENS = new RegExp(TOKEN, "g");

/**
 * A token of an output that differed between a recording and its check replay: its number, and what it was in each.
 * Format 1 has only the number.
 */
export type OutputPlace = number | [index: number, recorded: string, checked: string];

/** The ids and durations in which two outputs of the same code differ. Nothing when more than those does. */
export function learnPlaces(first: string, second: string): OutputPlace[] | undefined {
  const others = spansOf(second, TOKENS);
  const places = spansOf(first, TOKENS).flatMap(({ text, start }, index): OutputPlace[] => {
    const other = others[index]?.text;
    const variation = other && other !== text && variationOf(text, other, first.slice(Math.max(0, start - 40), start));
    return variation && variation.kind !== "moment" ? [[index, text, other]] : [];
  });
  return maskPlaces(first, places) === maskPlaces(second, places) ? places : undefined;
}

/** `text` with each of those tokens masked, as long as it is still a value of the same kind. */
export function maskPlaces(text: string, places: readonly OutputPlace[] | undefined): string {
  if (!places?.length) return text;
  const tokens = spansOf(text, TOKENS);
  const masked = places.flatMap((place) => {
    const token = tokens[typeof place === "number" ? place : place[0]];
    return token && fits(place, token.text, text.slice(Math.max(0, token.start - 40), token.start))
      ? { ...token, text: VOLATILE }
      : [];
  });
  return applyEdits(text, masked);
}

function fits(place: OutputPlace, token: string, before: string): boolean {
  if (typeof place === "number") return /\d/.test(token) || (token.length >= 6 && looksRandom(token));
  const [, recorded, checked] = place;
  if (token === recorded || token === checked) return true;
  const learned = variationOf(recorded, checked, before);
  if (learned?.kind !== "id") return !isMoment(token) && variationOf(recorded, token, before)?.kind === "masked";
  // What stands around the random part, such as `order_`, has to stay.
  const [head = "", tail = ""] = recorded.split(learned.recorded);
  const id = token.slice(head.length, token.length - tail.length);
  return token === head + id + tail && hasShapeOf(id, [learned.recorded, learned.current]);
}
