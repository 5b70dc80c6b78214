// Vite runs this one file, so that "vitest" is the running copy even where this package is linked and has its own.
import * as vitest from "vitest";
import { createRunner } from "./create-runner.ts";

export default createRunner(vitest);
