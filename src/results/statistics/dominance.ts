import { mean } from "./intervals.ts";

/**
 * Each entrant's chance of beating a random other entrant on a random case, ties counting half. An entrant is its
 * scores by case, and meets another only on the cases that both have. One that meets nobody gets `undefined`.
 */
export function dominance(entrants: readonly ReadonlyMap<string, number>[]): (number | undefined)[] {
  return entrants.map((own) => {
    const chances = entrants.flatMap((other) => {
      if (other === own) return [];
      const wins = differences(other, own).map((lead) => (Math.sign(lead) + 1) / 2);
      return wins.length > 0 ? [mean(wins)] : [];
    });
    return chances.length > 0 ? mean(chances) : undefined;
  });
}

/** `after` minus `before`, for each case that both have. */
export function differences(before: ReadonlyMap<string, number>, after: ReadonlyMap<string, number>): number[] {
  const found: number[] = [];
  for (const [id, value] of after) {
    const earlier = before.get(id);
    // Means of the same scores can differ in their last bit, which is a tie.
    if (earlier !== undefined) found.push(Math.abs(value - earlier) < 1e-9 ? 0 : value - earlier);
  }
  return found;
}
