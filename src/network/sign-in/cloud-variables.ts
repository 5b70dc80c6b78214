// What the clouds' SDKs find in a replay. Without it they look for a login in the home folder and on the network, and give up.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { PLACEHOLDER_KEY } from "../../secrets/words.ts";
import { builtAsset } from "../../shared/built-file.ts";
import { readText } from "../../shared/files.ts";
import { escapeRegExp } from "../../shared/text.ts";

type Variables = NodeJS.ProcessEnv;

const own = (env: Variables, name: string): string | undefined => (Object.hasOwn(env, name) && env[name]) || undefined;
const awsConfig = (env: Variables): string => own(env, "AWS_CONFIG_FILE") ?? join(homedir(), ".aws/config");

/** The value of each variable while `env` lacks it. */
export const CLOUD_DEFAULTS: Record<string, (env: Variables) => string | undefined> = {
  GOOGLE_APPLICATION_CREDENTIALS: () => builtAsset("stand-ins/google.json"),
  // Google's library asks gcloud and the metadata server for a project, even when its caller has named one.
  GCLOUD_PROJECT: (env) => (own(env, "GOOGLE_CLOUD_PROJECT") ? undefined : PLACEHOLDER_KEY),
  AZURE_TENANT_ID: () => PLACEHOLDER_KEY,
  AZURE_CLIENT_ID: () => PLACEHOLDER_KEY,
  AZURE_CLIENT_SECRET: () => PLACEHOLDER_KEY,
  // It has a region, which a model call is not compared on.
  AWS_CONFIG_FILE: (env) => (existsSync(awsConfig(env)) ? undefined : builtAsset("stand-ins/aws-config")),
};

/** The changes to `env` that take the user's own logins out of it. `undefined` removes a variable. */
export function withoutLogins(env: Variables): Variables {
  const changes: Variables = {};
  if (own(env, "GOOGLE_APPLICATION_CREDENTIALS"))
    changes.GOOGLE_APPLICATION_CREDENTIALS = CLOUD_DEFAULTS.GOOGLE_APPLICATION_CREDENTIALS!(env);
  const profile = own(env, "AWS_PROFILE");
  if (!profile) return changes;
  // A profile outranks the keys in the variables. Only its region is kept.
  const region = own(env, "AWS_REGION") ?? regionOf(profile, awsConfig(env));
  const inRegion = region && { AWS_REGION: region, AWS_DEFAULT_REGION: own(env, "AWS_DEFAULT_REGION") ?? region };
  return { ...changes, AWS_PROFILE: undefined, ...inRegion };
}

function regionOf(profile: string, config: string): string | undefined {
  const setting = new RegExp(String.raw`^\[(?:profile +)?${escapeRegExp(profile)}\][^[]*?^region *= *(\S+)`, "m");
  return existsSync(config) ? setting.exec(readText(config))?.[1] : undefined;
}
