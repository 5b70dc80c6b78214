// What the watchdog runs when the process that started a program has died.
import { endTree } from "./end-tree.ts";

endTree(Number(process.argv[2]), process.argv[3]!);
