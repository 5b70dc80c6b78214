import type { VerificationLevel } from "./types.ts";

/** Strongest first. */
export const LEVELS: VerificationLevel[] = ["compiled", "external-verifier", "vote", "model-self", "none"];
