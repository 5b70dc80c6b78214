import { noteBodyCredentials, noteHeaderCredentials, readParameters } from "../../../secrets/credentials.ts";
import { textOf } from "../../../shared/utf8.ts";
import { checkBodySize, decompress } from "./body-limit.ts";
import { type BodyParser, parseExactly } from "./body-parser.ts";
import type { Call } from "../../../cassette/types.ts";
import type { HttpRequest } from "./types.ts";
import { findProtocol, fitsProtocol, looksLikeModelCall } from "../../../protocols/index.ts";
import type { Protocol } from "../../../protocols/types.ts";
import type { Secrets } from "../../../secrets/secrets.ts";
import { MULTIPART, partsOf } from "./multipart.ts";
import { meaningfulHeaders } from "./request-headers.ts";
import { digest } from "../../../shared/digest.ts";
import { isObject, type Json } from "../../../shared/json.ts";
import type { FormPart, WireRequest } from "../../types.ts";

/** A provider's calls that bring no reply from a model. They cost money too, so they follow the model's mode. */
const PROVIDER_PATH =
  /(?:\/(?:embeddings|moderations|messages\/count_tokens|count-tokens:rawPredict|responses\/(?:input_tokens|compact)|v1\/(?:images|audio)\/\w+)|:(?:countTokens|embedContent|batchEmbedContents))$/;

export type ReadRequest = Pick<Call<HttpRequest>, "kind" | "protocol" | "request" | "head">;

type Content = Pick<HttpRequest, "encoding" | "body">;

/** Reads a request into the form in which it is stored and compared, and notes its credentials as secrets. */
export function readRequest(
  wire: WireRequest,
  parser: BodyParser,
  secrets: Secrets,
  own?: readonly Protocol[],
): ReadRequest | Promise<ReadRequest> {
  const { method, url, headers, body } = wire;
  if (!body?.length) return describe(secrets, wire, {}, findProtocol(method, url.pathname, own));
  checkBodySize(wire);
  const protocol = findProtocol(method, url.pathname, own);
  const content = typeof body === "string" ? body : decompress(body, wire);
  const text = typeof content === "string" ? content : textOf(content);
  const json = text === undefined ? undefined : protocol ? parser.parse(text, protocol.historyKey) : parseExactly(text);
  if (json !== undefined) return describe(secrets, wire, { body: json }, protocol);
  const type = headers.get("content-type") ?? "";
  const describeWith = (parts: FormPart[] | undefined): ReadRequest => {
    const other: Content = parts
      ? { encoding: "multipart", body: parts.map((part) => readPart(secrets, part)) }
      : readOther(secrets, content, text, type);
    return describe(secrets, wire, other, protocol);
  };
  return MULTIPART.test(type) && !wire.parts ? partsOf(content, type).then(describeWith) : describeWith(wire.parts);
}

function describe(
  secrets: Secrets,
  { method, url, headers, hadKey }: WireRequest,
  { encoding, body }: Content,
  byPath: Protocol | undefined,
): ReadRequest {
  const json = encoding ? undefined : body;
  const protocol = byPath && (method !== "POST" || fitsProtocol(byPath, json, url)) ? byPath : undefined;
  const kind =
    protocol || looksLikeModelCall(url, json) ? "model" : PROVIDER_PATH.test(url.pathname) ? "provider" : "other";
  noteHeaderCredentials(secrets, headers, protocol !== undefined);
  if (kind === "other") noteBodyCredentials(secrets, json);
  const parameters = url.search ? readParameters(secrets, url.searchParams, kind !== "other") : undefined;
  const query = parameters && Object.keys(parameters).length > 0 ? parameters : undefined;
  const provider =
    kind === "other" ? undefined : { hasKey: hadKey === true || (url.search !== "" && url.searchParams.has("key")) };
  const request = {
    method,
    url: url.origin + url.pathname,
    query,
    headers: meaningfulHeaders(headers, provider),
    encoding,
    body,
  };
  return { kind, protocol, request, head: protocol?.readRequest(url, isObject(json) ? json : {}) };
}

/** A body that is not JSON. */
function readOther(secrets: Secrets, content: string | Uint8Array, text: string | undefined, type: string): Content {
  if (text === undefined) return { encoding: "binary", body: summarise(content as Uint8Array) };
  return /x-www-form-urlencoded/i.test(type)
    ? { encoding: "form", body: readParameters(secrets, new URLSearchParams(text)) }
    : { encoding: "text", body: text };
}

/** The boundary between parts is random, so the parts are compared and not the bytes. */
function readPart(secrets: Secrets, [name, value]: FormPart): Json {
  if (typeof value === "string") return readParameters(secrets, new URLSearchParams([[name, value]]));
  const { filename, type, bytes } = value;
  return { name, filename, type, content: textOf(bytes) ?? summarise(bytes) };
}

function summarise(bytes: Uint8Array): Json {
  return { bytes: bytes.length, digest: digest(bytes) };
}
