import { mean } from "./intervals.ts";

/** How many of a case's trials were judged, and how many of those passed. */
export interface Tally {
  judged: number;
  passed: number;
}

/**
 * The unbiased estimates that at least one of k trials passes (Chen et al. 2021) and that all k do (Yao et al. 2024).
 * Each k rests on the cases that have k judged trials or more.
 */
export function passAtEachK(tallies: readonly Tally[]): { passAtK: number[]; passHatK: number[]; casesAtK: number[] } {
  const byK: { any: number[]; all: number[] }[] = [];
  for (const { judged, passed } of tallies) {
    let allPass = 1;
    let allFail = 1;
    for (let drawn = 0; drawn < judged; drawn++) {
      allPass *= Math.max(passed - drawn, 0) / (judged - drawn);
      allFail *= Math.max(judged - passed - drawn, 0) / (judged - drawn);
      const chances = (byK[drawn] ??= { any: [], all: [] });
      chances.any.push(drawn === 0 ? allPass : 1 - allFail);
      chances.all.push(allPass);
    }
  }
  return {
    passAtK: byK.map(({ any }) => mean(any)),
    passHatK: byK.map(({ all }) => mean(all)),
    casesAtK: byK.map(({ all }) => all.length),
  };
}
