// What the watchdog runs when the process that started a program has died.
import { endTree } from "./end-tree.ts";

const [mark, pid] = process.argv.slice(2) as [string, string?];
endTree(pid === undefined ? undefined : Number(pid), mark);
