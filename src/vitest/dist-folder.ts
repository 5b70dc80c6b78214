import { fileURLToPath } from "node:url";

/** This package's compiled code, written as Vite writes paths and with a final slash. */
export const distFolder = fileURLToPath(new URL("../../", import.meta.url)).replaceAll("\\", "/");
