import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../src/shared/files.ts";
import { check, textOrRegExp } from "./support/arguments.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { inWorkspace, listChanges, matchesAny, showChange, unseenFiles } from "./support/files.ts";
import { compile, compileForProse, prosePattern } from "./support/pattern.ts";
import { section, show } from "./support/show.ts";

export const toWriteFile = defineMatcher("toWriteFile", (trajectory, path, content) => {
  check("the path", path, textOrRegExp);
  if (content !== undefined) check("the content", content, prosePattern);
  const glob = typeof path === "string" ? inWorkspace(path) : undefined;
  const isWanted = glob === undefined ? compile(path) : matchesAny([glob]);
  const contentFits = compileForProse(content);

  const { files = [], ignoredFiles = [], workspace } = trajectory;
  const written = files.filter((file) => file.change !== "deleted" && isWanted(file.path));
  const gone = content !== undefined && written.length > 0 && !existsSync(workspace);
  const textOf = (file: string): string | undefined =>
    lstatSync(join(workspace, file), { throwIfNoEntry: false })?.isFile() ? readText(join(workspace, file)) : undefined;
  const fitting = written.filter((file) => {
    if (content === undefined) return true;
    const text = textOf(file.path);
    return text !== undefined && contentFits(text);
  });
  const pass = fitting.length > 0;
  return {
    pass,
    claim: `write ${show(path)}${content === undefined ? "" : ` with ${show(content)}`}`,
    doubt:
      unseenFiles(trajectory) ||
      (gone && "The workspace is gone. Check a file's content while its case is running.") ||
      (!pass &&
        glob !== undefined &&
        matchesAny(ignoredFiles)(glob) &&
        "Changes there are ignored. Take the path out of `ignore`, or read the file from trajectory.workspace."),
    evidence() {
      if (pass) return section("It wrote", fitting, showChange);
      if (written.length === 0) return listChanges(files);
      return section("The content differs", written, (file) => {
        const text = textOf(file.path);
        return `${showChange(file)}: ${text === undefined ? "not a regular file" : show(text, 400)}`;
      });
    },
  };
});
