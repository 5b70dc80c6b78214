/** The items of each side that a pairing leaves over. */
export interface Unpaired<Left, Right> {
  left: Left[];
  right: Right[];
}

/**
 * Pairs as many items as can be paired, one to one (a maximum bipartite matching, by augmenting paths). Taking the
 * first partner that fits is not enough: a loose item may take the only partner of a stricter one.
 */
export function pairUp<Left, Right>(
  left: Left[],
  right: Right[],
  fits: (left: Left, right: Right) => boolean,
): Unpaired<Left, Right> {
  const free = right.map((_, index) => index);
  const ownerOf: number[] = [];
  const partnerOf: number[] = [];
  // Taken items that a search may pass through. Those that a failed search reached can never lead to a free one.
  let open: number[] = [];

  const search = (start: number): boolean => {
    const reachedFrom = new Map<number, number>();
    const queue = [start];
    let unreached = open;
    for (const current of queue) {
      const item = left[current]!;
      const position = free.findIndex((index) => fits(item, right[index]!));
      if (position >= 0) {
        let taken: number | undefined = free.splice(position, 1)[0]!;
        open.push(taken);
        for (let owner = current; taken !== undefined; owner = reachedFrom.get(taken!)!) {
          ownerOf[taken] = owner;
          [taken, partnerOf[owner]] = [partnerOf[owner], taken];
        }
        return true;
      }
      unreached = unreached.filter((index) => {
        if (!fits(item, right[index]!)) return true;
        reachedFrom.set(index, current);
        queue.push(ownerOf[index]!);
        return false;
      });
    }
    open = unreached;
    return false;
  };

  return { left: left.filter((_, index) => !search(index)), right: free.map((index) => right[index]!) };
}
