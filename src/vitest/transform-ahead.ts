import type { TestProject } from "vitest/node";
import { transformsEveryRun } from "./vitest-internals.ts";

/**
 * Has Vite transform case files before a worker asks for them. Otherwise the worker waits for each in turn, while the
 * main process is idle whenever cases run.
 */
export async function transformAhead(project: TestProject, files: string[], isDone: () => boolean): Promise<void> {
  if (!transformsEveryRun(project)) return;
  const { root } = project.vite.config;
  for (const file of files.filter((each) => each.startsWith(`${root}/`))) {
    if (isDone()) return;
    // The worker's own request fails in the same way, and reports it.
    await project.vite.environments.ssr.transformRequest(file.slice(root.length)).catch(() => undefined);
  }
}
