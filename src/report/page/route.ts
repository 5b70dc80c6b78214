import { useLayoutEffect, useState } from "preact/hooks";
import type { Row } from "./data.ts";

export type Params = Record<string, string | undefined>;

/** All that the page shows follows from its address, such as `#case?id=fix-sum&trial=0&step=3`. */
export interface Route {
  view: string;
  params: Params;
}

function currentRoute(): Route {
  const [view = "", ...query] = location.hash.slice(1).split("?");
  return { view, params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function link(view: string, params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).flatMap(([key, value]) => (value ? [[key, value]] : [])));
  return query.size > 0 ? `#${view}?${query.toString()}` : `#${view}`;
}

export function caseLink({ id, variant }: Row, params: Params = {}): string {
  return link("case", { id, variant, ...params });
}

/** Changes the address without adding to the history, as typing in a search box should. */
export function amendRoute(changes: Params): void {
  const { view, params } = currentRoute();
  history.replaceState(null, "", link(view, { ...params, ...changes }));
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => addEventListener("hashchange", () => setRoute(currentRoute())), []);
  return route;
}
