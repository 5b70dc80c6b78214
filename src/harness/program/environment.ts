import type { Gateway } from "../../network/gateway/gateway.ts";
import { GIT_VARIABLES } from "../../shared/git-settings.ts";
import { toolchainVariables } from "./home.ts";
import type { Route } from "./providers.ts";

/** What a program needs in order to find its toolchain and its certificates. */
const INHERITED = [
  "PATH",
  "LD_LIBRARY_PATH",
  "VIRTUAL_ENV",
  "CONDA_PREFIX",
  "JAVA_HOME",
  "GOROOT",
  "DOTNET_ROOT",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "SystemRoot",
  "ComSpec",
  "PATHEXT",
];

/** An environment that is the same on every machine, but for where things are. */
export function baseEnvironment(home: string, temp: string): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    ...(process.platform === "win32" ? { USERPROFILE: home, TEMP: temp, TMP: temp } : { HOME: home, TMPDIR: temp }),
    ...toolchainVariables(),
    ...GIT_VARIABLES,
    LANG: "C.UTF-8",
    TZ: "UTC",
    NO_COLOR: "1",
  };
}

/** Each provider's usual variables, leading to the gateway. */
export function providerVariables(routes: Iterable<Route>, { address, token }: Gateway): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const { path, baseURLEnv, apiKeyEnv } of routes) {
    for (const name of baseURLEnv) variables[name] = `http://${address}${path}`;
    for (const name of apiKeyEnv) variables[name] = token;
  }
  return variables;
}
