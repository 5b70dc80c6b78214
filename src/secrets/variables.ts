import { existsSync } from "node:fs";

const SECRET_VARIABLE =
  /(?:(?:^|_)(?:KEY|PASS|PAT|AUTH|CREDENTIALS?|DSN)|(?:API|ACCESS|SECRET)_?KEYS?|TOKEN|SECRET|_PWD)\d*(?:_|$)|PASSW|PASSPHRASE/i;
const DESCRIBES_A_SECRET =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|HOST|ENDPOINT|NAME|TYPE|MODE|METHOD|PROVIDER|LIMIT|PREFIX)$|(?:CACHE|SORT|PARTITION|PRIMARY|FOREIGN|PUBLIC|CONFIG)_KEY/i;

const verdicts = new Map<string, boolean>();

/** Whether an environment variable's name says that it holds a secret. */
export function isSecretVariable(name: string): boolean {
  if (!verdicts.has(name)) verdicts.set(name, SECRET_VARIABLE.test(name) && !DESCRIBES_A_SECRET.test(name));
  return verdicts.get(name)!;
}

/** The secrets in an environment. A variable that names a key file or a folder holds none. */
export function secretValues(env: Record<string, string | undefined>): string[] {
  return Object.getOwnPropertyNames(env).flatMap((name) => {
    const value = isSecretVariable(name) ? env[name]?.trim() : undefined;
    if (!value || /^\/[\w./-]*\.(?:json|pem|key)$/.test(value) || (name.endsWith("PWD") && existsSync(value)))
      return [];
    return /KEYS$/i.test(name) ? value.split(/[,\s]+/) : value;
  });
}
