import { sum } from "./intervals.ts";

const STANDARD_DEVIATIONS = 2;

/**
 * Whether paired differences, one for each case, add up to more than chance would give if each could as well have had
 * the other sign. This is the sign-flip test in its normal form, one-sided at about 2.5%.
 */
export function exceedsChance(differences: readonly number[]): boolean {
  const spread = Math.sqrt(sum(differences.map((difference) => difference ** 2)));
  return sum(differences) > STANDARD_DEVIATIONS * spread + 1e-9;
}
