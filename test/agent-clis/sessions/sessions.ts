import { tools } from "../scripts.ts";

const FIX = "sed -i 's/price + count/price * count/' src/total.js";
const COMMIT = "git -c user.name=Agent -c user.email=agent@example.com commit -am 'Multiply the price'";
const serve = (port) => `node src/server.js ${port} & sleep 2; curl -si http://127.0.0.1:${port}/; kill $!`;

/** Ordinary coding sessions, each of which fixes the bug. A list is a call of the CLI's own tool. */
export const sessions = {
  cat: ["pwd", "cat src/total.js", FIX],
  ls: ["ls -la", FIX, "ls -la src"],
  "git-status": ["git status", FIX, "git status", "git diff"],
  "git-log": ["git log", "git blame src/total.js", FIX],
  "git-commit": [FIX, COMMIT, "git log --stat -2"],
  grep: ["grep -rn total src test", FIX],
  rg: ["rg -n total .", FIX],
  find: ["find . -name '*.js' -not -path './.git/*'", FIX],
  "own-search": [["glob", "**/*.js"], ["grep", "total"], FIX],
  "npm-test": ["npm test", FIX, "npm test"],
  vitest: ["npm run spec", FIX, "npm run spec"],
  "stack-trace": ["node src/crash.js", FIX],
  "npm-install": ["npm install --offline --no-audit --no-fund ./money.tgz", FIX, "npm ls"],
  "missing-script": ["npm run lint", FIX],
  date: ["date", "date > fixed-on.txt", FIX, "cat fixed-on.txt"],
  "long-output": ["cat data/orders.csv", FIX],
  server: [serve(8123), FIX],
  whole: ["ls -la", "git status", "grep -rn total src", "npm test", FIX, "npm test", "git diff", COMMIT],
};

/** The scripted model's replies in one session. A CLI that has no search tools searches with ripgrep. */
export function scriptOf(cli, name) {
  const {
    shell,
    glob = (pattern) => shell(`rg --files -g '${pattern}'`),
    grep = (text) => shell(`rg ${text} .`),
  } = tools[cli];
  const replyFor = (step) => (typeof step === "string" ? shell(step) : { glob, grep }[step[0]](step[1]));
  return [...sessions[name].map(replyFor), "The total is now the price times the count."];
}
