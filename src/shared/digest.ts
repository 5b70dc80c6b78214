import { hash } from "node:crypto";

/** A short SHA-256, for telling contents apart. */
export function digest(content: string | Uint8Array): string {
  return hash("sha256", content).slice(0, 16);
}
