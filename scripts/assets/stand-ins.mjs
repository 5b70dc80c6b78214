// The files that the clouds' SDKs find in a replay, in place of the user's own.
import { mkdirSync, writeFileSync } from "node:fs";
import { bundleSource } from "../bundle-source.mjs";

const { PLACEHOLDER_KEY: key } = await import(await bundleSource("src/secrets/words.ts"));
const login = { type: "authorized_user", client_id: key, client_secret: key, refresh_token: key };
mkdirSync("dist/stand-ins");
writeFileSync("dist/stand-ins/google.json", `${JSON.stringify(login)}\n`);
writeFileSync("dist/stand-ins/aws-config", "[default]\nregion = us-east-1\n");
