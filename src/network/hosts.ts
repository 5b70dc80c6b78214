import { escapeRegExp } from "../shared/text.ts";
import type { Address } from "./types.ts";

/** Tracing and telemetry, which an agent's libraries send on their own. A path narrows a host that does more. */
const TELEMETRY = [
  "api.openai.com/v1/traces",
  "*.smith.langchain.com",
  "*.langfuse.com",
  "*.ingest.sentry.io",
  "*.ingest.us.sentry.io",
  "*.ingest.de.sentry.io",
  "*.i.posthog.com",
  "app.posthog.com",
  "api.segment.io",
  "api.honeycomb.io",
  "api.traceloop.com",
  "app.phoenix.arize.com",
  "otlp.arize.com",
  "logfire-us.pydantic.dev",
  "logfire-eu.pydantic.dev",
  "statsig.anthropic.com",
  "http-intake.logs.datadoghq.com",
  "llmobs-intake.datadoghq.com",
  // OpenTelemetry's and the OpenAI Agents SDK's exporters, on any host.
  "*:4318/v1/traces",
  "*:4318/v1/metrics",
  "*:4318/v1/logs",
];

const patterns = new Map<string, RegExp>();

/** Matches `host:port`, or `host:port/path`, for entries written as `host`, `host:port`, `*.domain` or a URL. */
export function hostPattern(entries: string[]): RegExp {
  const key = entries.join(" ");
  if (!patterns.has(key))
    patterns.set(key, new RegExp(`^(?:${entries.map(sourceOf).join("|") || "(?!)"})(?:/|$)`, "i"));
  return patterns.get(key)!;
}

export const ANY_HOST = hostPattern(["*"]);
const ANY_TELEMETRY = hostPattern(TELEMETRY);

function sourceOf(entry: string): string {
  const bare = entry
    .trim()
    .replace(/^\w+:\/\//, "")
    .replace(/^::1$/, "[::1]");
  const [, host = "", port = "*", path = ""] = /^(\[.*\]|[^:/]*)(?::(\d+|\*))?(.*?)\/?$/.exec(bare)!;
  const name = isLoopback(host)
    ? String.raw`(?:localhost|127\.0\.0\.1|\[?::1\]?)`
    : escapeRegExp(host).replaceAll("\\*", "[^/]*");
  return `${name}:${port === "*" ? String.raw`\d+` : port}${escapeRegExp(path)}`;
}

export function addressOf(url: URL): string {
  return `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}${url.pathname}`;
}

/** Matches what is answered locally and not stored. */
export function ignoredPattern(ignoreHosts: string[]): RegExp {
  return ignoreHosts.length === 0 ? ANY_TELEMETRY : hostPattern([...TELEMETRY, ...ignoreHosts]);
}

/** Says why a raw connection was refused, and how to permit it. */
export function unrecordable(host: string, port: number): string {
  return (
    `A connection to ${host}:${port} was refused, because it cannot be recorded: it is neither HTTP nor a WebSocket, or ` +
    `comes from a client that Retread does not know.\nTo let it through in every mode, add allowHosts: [${JSON.stringify(host)}].`
  );
}

/** The paths of model calls, for where a request's body is out of reach: on a raw connection, or in gRPC. */
const MODEL_PATH =
  /(?:\/(?:completions|v1\/messages|responses|embeddings|realtime|api\/(?:chat|generate))|GenerateContent|\/model\/.+\/(?:converse|invoke)[\w-]*|PredictionService\/\w+)(?:\?|$)/i;

export function mayBeModelCall({ pathname }: URL): boolean {
  return MODEL_PATH.test(pathname);
}

/** Says why a request that cannot be read is refused even on an allowed host, if it is. */
export function hiddenModelCall({ host, port }: Address, path: string): string | undefined {
  if (!MODEL_PATH.test(path)) return undefined;
  return (
    `A model call to ${host}:${port}${path.split("?")[0]} was refused, because it travels in a way that cannot be recorded, ` +
    `and allowHosts never lets a model call through.\nSend it with fetch, undici, node:http or node:http2, as REST and not gRPC.`
  );
}

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127\.0\.0\.1|\[?::1\]?)$/i.test(host);
}

/** Where a URL leads, as a socket takes it. */
export function targetOf({ hostname, port, protocol }: URL): Address {
  return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

/** `host:port`, as a URL or a CONNECT has it. */
export function authorityOf({ host, port }: Address): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
