import type { TestModule, TestProject, TestSpecification } from "vitest/node";
import { relativePath } from "../cases/case-result.ts";
import type { RunPlan } from "../cases/types.ts";
import { Secrets } from "../secrets/secrets.ts";
import { duplicateAcrossFiles } from "./gather.ts";
import { withoutPaying } from "./run-plan.ts";

type Problem = { file: string; message: string };

/**
 * Finds what is wrong with the cases of a paid run, before any of them starts. The files are loaded as for `vitest list`,
 * with no hook run and no host in reach. A single file needs none of this, since its runner sees all the cases at once.
 */
export async function checkFirst(project: TestProject, files: TestSpecification[], plan: RunPlan): Promise<Problem[]> {
  if (files.length < 2) return [];
  const { settings } = withoutPaying(plan);
  project.provide("retreadPlan", { ...plan, settings: { ...settings, allowHosts: [] }, isCheckingFirst: true });
  const { exitCode } = process;
  const { testModules } = await project.vitest.collectTests(files);
  process.exitCode = exitCode;
  const ids = new Set(files.map(({ moduleId }) => moduleId));
  const own = testModules.filter((module) => module.project === project && ids.has(module.moduleId));
  const inOrder = own.toSorted((a, b) => (a.moduleId < b.moduleId ? -1 : 1));
  const { redact } = new Secrets();
  return problemsOf(inOrder, settings.root).map(({ file, message }) => ({ file, message: redact(message) }));
}

function problemsOf(modules: TestModule[], root: string): Problem[] {
  const problems: Problem[] = [];
  const filesById = new Map<string, Set<string>>();
  for (const module of modules) {
    const file = relativePath(root, module.moduleId);
    const errors = [module, ...module.children.allSuites()].flatMap((suite) => suite.errors());
    problems.push(...errors.map(({ message }) => ({ file, message })));
    for (const test of module.children.allTests()) {
      const listing = test.meta().retreadCase;
      if (!listing) continue;
      filesById.set(listing.id, (filesById.get(listing.id) ?? new Set()).add(file));
      if (listing.problem && test.options.mode !== "skip") problems.push({ file, message: listing.problem });
    }
  }
  return [...problems, ...duplicateAcrossFiles(filesById)];
}
