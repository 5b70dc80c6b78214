import { statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { KEY_VARIABLES, standInKeys } from "../../network/provider-keys.ts";
import { AZURE_KEY } from "../../network/sign-in/azure-key.ts";
import { PLACEHOLDER_KEY } from "../../secrets/words.ts";
import { readText } from "../../shared/files.ts";
import type { ServerSpec } from "./types.ts";

export interface ServerVariables {
  /** What the server is given. */
  env: NodeJS.ProcessEnv;
  /** What its `.env` files hold, which it may load itself. */
  inFiles: NodeJS.ProcessEnv;
  isKeyless: boolean;
}

/** What Vitest and Vite set in a worker. Under them a server may not listen, or not load its `.env.local`. */
const SET_FOR_TESTS = /^(?:VITEST\w*=.*|TEST=true|(?:NODE_ENV|MODE)=test|BASE_URL=\/|(?:DEV|PROD|SSR)=1?)$/s;
/** A later one wins, as in Next.js and Vite. */
const ENV_FILES = [".env", ".env.development", ".env.local", ".env.development.local"];
const DEFAULTS = { TZ: "UTC", NO_COLOR: "1", PYTHONUNBUFFERED: "1", NEXT_TELEMETRY_DISABLED: "1" };

/** A server gets the user's own variables, as in a terminal. `paying` says whether the run, and this case, may reach a provider. */
export function serverVariables(
  { env: chosen }: ServerSpec,
  cwd: string,
  paying: { inRun: boolean; inCase: boolean },
): ServerVariables {
  const inherited = Object.entries(process.env).filter((pair) => !SET_FOR_TESTS.test(pair.join("=")));
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(inherited.sort(([a], [b]) => (a < b ? -1 : 1))),
    ...DEFAULTS,
    ...chosen,
  };
  const files = ENV_FILES.map((name) => join(cwd, name)).filter((path) => isFile(path));
  const inFiles = Object.assign({}, ...files.map((path) => parseEnv(readText(path)))) as NodeJS.ProcessEnv;
  if (!paying.inRun) Object.assign(env, standInKeys({ ...inFiles, ...env }));
  // A scripted case needs no key, but an SDK's constructor does.
  if (!paying.inCase)
    for (const name of KEY_VARIABLES) if (!inFiles[name] && name !== AZURE_KEY) env[name] ||= PLACEHOLDER_KEY;
  return { env, inFiles, isKeyless: !paying.inRun };
}

/** `.env` is also a common name for a Python environment's folder. */
function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() === true;
}
