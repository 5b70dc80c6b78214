import { bundleSource } from "../../scripts/bundle-source.mjs";

/** The exports of `bench/internals.ts`. */
export const internals = await import(await bundleSource("bench/internals.ts"));
