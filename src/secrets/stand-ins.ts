import { createHash, createPrivateKey, generateKeyPairSync } from "node:crypto";
import { isObject, tryParseJson } from "../shared/json.ts";
import { findKeyShapes } from "./key-shapes.ts";

const ALPHABETS: Record<string, string> = {
  a: "abcdefghijklmnopqrstuvwxyz",
  A: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
  d: "123456789",
  x: "0123456789abcdef",
  w: "abcdefghijklmnopqrstuvwxyz0123456789",
};
const VENDOR_PREFIX = /^(?:[a-z]{2,6}[-_](?:(?:ant-api\d\d|proj|live|test|pat)[-_])?|AKIA|ASIA|AIza|ya29\.)/;
const PRIVATE_KEY = /^\{(rsa|ec|ed25519) key\}$/;

/** What a client may rely on in a secret: its length, its alphabet and its vendor's prefix. `{x8}` is eight hex digits. */
export function shapeOf(value: string): string {
  const keyType = value.startsWith("-----BEGIN") ? keyTypeOf(value) : undefined;
  if (keyType) return `{${keyType} key}`;
  if (/^\d+$/.test(value)) return `{d${value.length}}`;
  if (/^[\da-f-]+$/.test(value)) return value.replace(/[^-]+/g, ({ length }) => `{x${length}}`);
  const scheme = /^[a-z+]{2,20}:\/\//.exec(value)?.[0];
  if (scheme) return scheme + runsOf(value.slice(scheme.length).toLowerCase());
  const isKey = findKeyShapes(value)[0]?.start === 0;
  const prefix = (isKey ? VENDOR_PREFIX : /^(?:Bearer|Basic|Token) /).exec(value)?.[0] ?? "";
  const padding = /={0,2}$/.exec(value.slice(-2))![0];
  return `${prefix}{${/[a-z]/.test(value) ? "w" : "A"}${value.length - prefix.length - padding.length}}${padding}`;
}

/** Personal data keeps its punctuation, and the words that its pattern spells out, unless those are all of it. */
export function personalShapeOf(value: string, pattern: RegExp | undefined): string {
  const spelled = new Set(pattern?.source.replace(/\\.|\[[^\]]*\]|\{[^}]*\}/g, " ").match(/[A-Za-z]{2,}/g));
  const words = value.match(/[\p{L}\p{N}]+/gu) ?? [];
  if (words.every((word) => spelled.has(word))) spelled.clear();
  return value.replace(/[\p{L}\p{N}]+|[{}]/gu, (word) => (spelled.has(word) ? word : runsOf(word)));
}

function runsOf(text: string): string {
  return text.replace(/(\p{N}+)|(\p{Lu}+)|[\p{L}{}]+/gu, ({ length }, digits?: string, capitals?: string) => {
    return `{${digits ? "d" : capitals ? "A" : "a"}${length}}`;
  });
}

/** The header and the claims of a JSON Web Token, as text. */
export function tokenPartsOf(value: string): string[] | undefined {
  const parts = value.startsWith("eyJ") ? value.split(".") : [];
  const texts = parts.slice(0, 2).map((part) => Buffer.from(part, "base64url").toString());
  return parts.length === 3 && texts.every((text) => isObject(tryParseJson(text))) ? texts : undefined;
}

/** A made-up value of some shape. The same seed gives the same one. */
export function standInOf(shape: string, seed: string): string {
  const keyType = PRIVATE_KEY.exec(shape)?.[1];
  if (keyType) return privateKeyOf(keyType, seed);
  return shape.replace(/\{([aAdxw])(\d{1,8})\}/g, (_run, kind: string, length: string, index: number) => {
    const alphabet = ALPHABETS[kind]!;
    const bytes = createHash("shake256", { outputLength: Number(length) })
      .update(`${seed} ${index}`)
      .digest();
    return Buffer.from(bytes.map((byte) => alphabet.charCodeAt(byte % alphabet.length))).toString();
  });
}

function keyTypeOf(pem: string): string | undefined {
  try {
    return /^(?:rsa|ec|ed25519)$/.exec(createPrivateKey(pem).asymmetricKeyType ?? "")?.[0];
  } catch {
    return undefined;
  }
}

const privateKeys = new Map<string, string>();

/** A client signs with its key, so this one is real, and opens nothing. */
function privateKeyOf(type: string, seed: string): string {
  const id = `${type} ${seed}`;
  if (!privateKeys.has(id)) {
    const sizes = { namedCurve: "P-256", modulusLength: 2048 };
    const { privateKey } = generateKeyPairSync(type as "ec", sizes);
    privateKeys.set(id, String(privateKey.export({ type: "pkcs8", format: "pem" })).trim());
  }
  return privateKeys.get(id)!;
}
