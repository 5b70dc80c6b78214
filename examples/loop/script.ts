// A scripted model for the three roles. Its second increment has a real bug: it puts all the numbers on one line,
// which breaks `sum`. QA runs the real program, and reports what it printed.
const sum = "sum) awk '{ total += $1 } END { print total }' ;;";
const median =
  "median) sort -n | awk '{ n[NR] = $1 } END { print (n[int((NR + 1) / 2)] + n[int(NR / 2) + 1]) / 2 }' ;;";
const program = (statistics: string[], numbers: string) => `name=$1
shift
printf '%s\\n' "${numbers}" | case $name in
  ${statistics.join("\n  ")}
  *) exit 1 ;;
esac
`;

export const programs = {
  sumOnly: program([sum], "$@"),
  buggy: program([sum, median], "$*"),
  right: program([sum, median], "$@"),
};

const examples = { sum: { args: "sum 1 2 3", prints: "6" }, median: { args: "median 10 9 100", prints: "10" } };

interface Request {
  turns: { role: string; text?: string; result?: unknown }[];
}

interface Tools {
  shell: (command: string) => { name: string; args: unknown };
  write: (path: string, content: string) => { name: string; args: unknown };
}

/** `tools` spells the calls as the inner harness knows them. */
export function scriptedTeam({ shell, write }: Tools) {
  return ({ turns }: Request) => {
    const prompt = turns.find(({ role }) => role === "user")?.text ?? "";
    const results = turns.filter(({ role }) => role === "tool").map(({ result }) => String(result).trim());
    const probe = Object.values(examples).map(({ args }) => shell(`sh stats.sh ${args} 2>/dev/null || echo none`));

    if (prompt.startsWith("You are the Planner")) {
      if (results.length === 0) return { toolCalls: probe.slice(0, 1) };
      const id = results[0] === examples.sum.prints ? "median" : "sum";
      const criteria = [{ id, text: `${examples[id].args} prints ${examples[id].prints}` }];
      return JSON.stringify({ goal: `Add ${id}`, criteria, preserve: id === "median" ? ["sum"] : [] });
    }

    if (prompt.startsWith("You are QA")) {
      if (results.length === 0) return { toolCalls: probe };
      const observations = Object.entries(examples)
        .map(([id, { args, prints }], index) => ({
          id,
          status: results[index] === prints ? "verified" : "failing",
          evidence: `${args} printed ${results[index]}`,
        }))
        .slice(0, prompt.includes("Add median") ? 2 : 1);
      return JSON.stringify({ observations, complete: observations.length === 2 });
    }

    const withMedian = prompt.includes("rolled back") ? programs.right : programs.buggy;
    const source = prompt.includes("Add median") ? withMedian : programs.sumOnly;
    if (results.length === 0) return { toolCalls: probe.slice(0, 1) };
    return results.length === 1 ? { toolCalls: [write("stats.sh", source)] } : "Done, and everything works.";
  };
}
