import { execSync, spawnSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { commandHarness } from "../../src/harness/index.ts";
import { folderWith } from "../verify/support.ts";
import { createContext } from "./context.ts";

afterEach(() => vi.unstubAllEnvs());

const agent = (script) => commandHarness({ command: ["sh", "-c", script] }).run(createContext());

test("git commits, and the same work gets the same hash", async () => {
  const printed = await agent(
    "git init -q . 2>&1 && git commit -q --allow-empty -m one && git log --format='%h %an %D'",
  );
  expect(printed).toBe("4c9fa07 Agent HEAD -> master");
});

test.for(["cargo --version", "go version", "python3 --version", "node --version"])(
  "%s is the user's, in a login shell too",
  async (command, { skip }) => {
    if (spawnSync(command, { shell: true }).status !== 0) skip();
    const own = execSync(command, { encoding: "utf8" }).trim();
    expect(await agent(`${command}; sh -lc '${command}' | tail -n 1`)).toBe(`${own}\n${own}`);
  },
);

test("the user's toolchains and packages are there, and none of the logins beside them", async () => {
  const logins = [
    ".cargo/credentials.toml",
    ".cargo/config.toml",
    ".m2/settings.xml",
    ".npmrc",
    ".netrc",
    ".gitconfig",
    ".config/go/env",
    ".local/share/keyrings/login",
  ];
  const tools = [
    ".rustup/a",
    ".nvm/a",
    "go/pkg/mod/a",
    ".cargo/registry/a",
    ".m2/repository/a",
    ".local/lib/python3.9/site-packages/a",
  ];
  const home = folderWith(
    Object.fromEntries([...logins.map((path) => [path, "made-up-login"]), ...tools.map((path) => [path, "+"])]),
  );
  for (const name of ["RUSTUP_HOME", "NVM_DIR", "GOPATH", "GOMODCACHE", "PYTHONUSERBASE"]) vi.stubEnv(name, undefined);
  vi.stubEnv("HOME", home);
  vi.stubEnv("CARGO_HOME", `${home}/.cargo`);
  vi.stubEnv("GOPROXY", "https://user:made-up-login@proxy.example");
  const printed = await agent(
    `cat $RUSTUP_HOME/a $NVM_DIR/a $GOMODCACHE/a ~/.cargo/registry/a ~/.m2/repository/a $(cat ~/.local/lib/python3.9/site-packages/user.pth)/a
     env | grep made-up-login; grep -Rl made-up-login ~ $(env | grep -o '${home}.*'); true`,
  );
  expect(printed).toBe("++++++");
});
