export type { Verdict, VerificationLevel } from "./types.ts";
