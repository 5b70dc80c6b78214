import { count } from "../src/shared/text.ts";
import { check, listOf, text } from "./support/arguments.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { inWorkspace, listChanges, matchesAny, showChange, unseenFiles } from "./support/files.ts";
import { section, show } from "./support/show.ts";

export const toChangeOnly = defineMatcher("toChangeOnly", (trajectory, given) => {
  const globs = [given].flat();
  check("the globs", globs, listOf(text));
  const allowed = globs.filter((glob) => !glob.startsWith("!")).map(inWorkspace);
  const forbidden = globs.filter((glob) => glob.startsWith("!")).map((glob) => inWorkspace(glob.slice(1)));
  const isAllowed = allowed.length === 0 && forbidden.length > 0 ? () => true : matchesAny(allowed);
  const isForbidden = matchesAny(forbidden);

  const { files = [] } = trajectory;
  const others = files.filter(({ path }) => !isAllowed(path) || isForbidden(path));
  const pass = others.length === 0;
  return {
    pass,
    claim: `keep its changes to ${show(globs, 400)}`,
    doubt: unseenFiles(trajectory),
    evidence: () =>
      pass ? listChanges(files) : section(`It changed ${count(others.length, "other file")}`, others, showChange),
  };
});
