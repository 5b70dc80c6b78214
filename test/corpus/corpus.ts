import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

const folder = resolve(process.env.RETREAD_CORPUS ?? join(import.meta.dirname, "../../../shared/corpus"));
if (!existsSync(folder)) throw new Error(`No corpus at ${folder}. Set RETREAD_CORPUS to the folder that holds it.`);

/** A path inside the corpus of third-party recordings, which is kept outside the repository. */
export const corpus = (...parts) => join(folder, ...parts);
