import { digest } from "../shared/digest.ts";

export const DEFAULT_STEPS = 80;
/** A step costs two calls or more, so asking over a third of them would cost about as much as recording them all. */
const DEFAULT_SHARE = 1 / 3;

/** `items` in an order that depends only on the seed and on their names. */
export function shuffled<Item>(items: readonly Item[], seed: number, nameOf: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, rank: digest(`${seed}\0${nameOf(item)}`) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .map(({ item }) => item);
}

/** Draws `size` steps, spread as evenly as can be over the cases: it is the number of cases that narrows an interval. */
export function sampleSteps<Step extends { id: string; key: string }>(
  steps: readonly Step[],
  { seed, size }: { seed: number; size?: number },
): Step[] {
  const byCase = new Map<string, Step[]>();
  for (const step of shuffled(steps, seed, ({ key }) => key)) {
    if (!byCase.has(step.id)) byCase.set(step.id, []);
    byCase.get(step.id)!.push(step);
  }
  return shuffled([...byCase], seed, ([id]) => id)
    .flatMap(([, own]) =>
      own.slice(0, size ?? Math.ceil(own.length * DEFAULT_SHARE)).map((step, turn) => ({ step, turn })),
    )
    .sort((a, b) => a.turn - b.turn)
    .slice(0, size ?? DEFAULT_STEPS)
    .map(({ step }) => step);
}
