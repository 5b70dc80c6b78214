import type { HttpRequest } from "./types.ts";

/** Works on a URL whose origin is a placeholder too, which `URL` would refuse. */
export function pathOf(url: string): string {
  return url.slice(originOf(url).length);
}

/** Empty for a URL whose origin is a placeholder. */
export function originOf(url: string): string {
  if (!url.startsWith("http") && !url.startsWith("ws")) return "";
  const end = url.indexOf("/", url.indexOf("//") + 2);
  return end === -1 ? url : url.slice(0, end);
}

export function searchOf({ query }: HttpRequest): string {
  if (!query) return "";
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
  return `?${new URLSearchParams(pairs).toString()}`;
}
