import { type VNode, render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { integer } from "../../shared/text.ts";
import { CaseView } from "./case/case-view.tsx";
import { CaseList } from "./cases/case-list.tsx";
import { report, rows } from "./data.ts";
import { useKeys } from "./keys.ts";
import { Overview } from "./overview/overview.tsx";
import { type Route, link, useRoute } from "./route.ts";

function ThemeSwitch(): VNode {
  const [dark, setDark] = useState<boolean>();
  const toggle = (): void => {
    const next = !(dark ?? matchMedia("(prefers-color-scheme: dark)").matches);
    document.documentElement.style.colorScheme = next ? "dark" : "light";
    setDark(next);
  };
  return (
    <button class="theme" onClick={toggle} aria-label="Switch between light and dark" title="Light or dark">
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
      </svg>
    </button>
  );
}

function View({ view, params }: Route): VNode {
  if (view === "cases") return <CaseList params={params} />;
  if (view !== "case") return <Overview />;
  const row = rows.find(({ id, variant }) => id === params.id && variant === params.variant);
  if (row) return <CaseView key={row.index} row={row} params={params} />;
  return (
    <p class="empty">
      This run has no such case. <a href={link("cases", { q: params.id })}>Search the cases</a>
    </p>
  );
}

function App(): VNode {
  const route = useRoute();
  const { view, params } = route;
  const main = useRef<HTMLElement>(null);
  const onCases = view === "cases" || view === "case";
  useKeys({ o: () => location.assign(link("overview")), c: () => location.assign(link("cases")) });
  useLayoutEffect(() => {
    document.title = `${view === "case" ? params.id : onCases ? "Cases" : "Overview"} · Retread`;
    if (params.step) return;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [view, params.id, view === "case" && params.variant]);
  return (
    <>
      <header class="top">
        <span class="brand">
          <svg viewBox="0 0 20 20" aria-hidden="true" fill="none" stroke="currentColor">
            <circle cx="10" cy="10" r="8" stroke-width="3" stroke-dasharray="3.4 1.63" />
            <circle cx="10" cy="10" r="3.5" stroke-width="2" />
          </svg>
          Retread
        </span>
        <nav aria-label="Views">
          <a href={link("overview")} aria-current={!onCases && "page"} aria-keyshortcuts="o">
            Overview
          </a>
          <a href={link("cases")} aria-current={onCases && "page"} aria-keyshortcuts="c">
            Cases <span class="note">{integer(rows.length)}</span>
          </a>
        </nav>
        <span class="note mode">{report.summary.mode} mode</span>
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        <View {...route} />
      </main>
    </>
  );
}

render(<App />, document.getElementById("app")!);
