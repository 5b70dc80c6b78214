import { expect as pin, test } from "vitest";
import { call, run, step, thrown, thrownEitherWay, underBothExpects, unreadable } from "./support.ts";

/** A lead that starts one sub-agent for each answer, and then gives its summary. */
function team(answers, summary, parts) {
  const names = Object.keys(answers);
  const calls = names.map((name) => call("task", { role: name }));
  const agents = [{ name: "main" }, ...names.map((name, index) => ({ name, parent: "main", spawnedBy: calls[index] }))];
  const text = (answer) => (typeof answer === "string" ? answer : JSON.stringify(answer));
  const steps = names.map((agent) => step({ agent, prompt: `Work as the ${agent}.`, text: text(answers[agent]) }));
  return run([calls, ...steps, text(summary)], { agents, ...parts });
}

underBothExpects("toDelegateTo", (expect) => {
  const named = team({ researcher: "a", writer: "b" }, "Done.");
  const unnamed = team({ "agent-1": "a" }, "Done.");

  test("passes", () => {
    expect(named).toDelegateTo("writer", { task: "as the writer", via: { name: "task", args: { role: "writer" } } });
    expect(named).toDelegateTo(undefined, { times: 2 });
    expect(unnamed).toDelegateTo("agent-1", { via: "task" });
    expect(named).not.toDelegateTo("main");
    expect(named).not.toDelegateTo("writer", { task: /researcher/ });
    expect(unnamed).not.toDelegateTo("agent-2");
    const agents = [{ name: "coder" }, { name: "agent-1", sideCall: true }];
    expect(
      run([step({ agent: "coder" }), step({ agent: "agent-1" })], { agents, finalResponse: "x" }),
    ).not.toDelegateTo();
  });

  test("fails", () => {
    pin(thrown(() => expect(named).toDelegateTo("reviewer"))).toMatchInlineSnapshot(`
      "Expected the agent to delegate to "reviewer".

      It started 2 sub-agents:
        researcher, by task: "Work as the researcher."
        writer, by task: "Work as the writer.""
    `);
    pin(thrown(() => expect(run(["Hi"])).toDelegateTo())).toMatchInlineSnapshot(`
      "Expected the agent to delegate to a sub-agent.

      It started no sub-agent."
    `);
  });

  test("is negated", () => {
    pin(thrown(() => expect(named).not.toDelegateTo(/^writ/))).toMatchInlineSnapshot(`
      "Expected the agent not to delegate to /^writ/.

      It started 1 such sub-agent:
        writer, by task: "Work as the writer.""
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    const unlinked = run(["Hi", step({ agent: "helper" })]);
    pin(
      [
        thrownEitherWay(expect(named), "toDelegateTo", { task: "a" }),
        thrownEitherWay(expect(unnamed), "toDelegateTo", "writer"),
        thrownEitherWay(expect(unlinked), "toDelegateTo", "helper", { via: "task" }),
        thrownEitherWay(expect(unlinked), "toDelegateTo", "helper", { task: "a" }),
      ].join("\n"),
    ).toMatchInlineSnapshot(`
      "[bad-configuration] toDelegateTo: agent: must be text, or a regular expression, but it is an object.
      [inconclusive] Expected the agent to delegate to "writer", but that cannot be judged.
      agent-1 has no name. To name an agent, start it inside agent(name, work), which the harness's run() is given.
      [inconclusive] Expected the agent to delegate to "helper" by calling "task", but that cannot be judged.
      The call that started helper is not known. Check its \`task\`, or use toCallTool.
      [inconclusive] Expected the agent to delegate to "helper" with the task "a", but that cannot be judged.
      The task of helper is not known. Check the call that started it with \`via\`."
    `);
    pin(thrownEitherWay(expect(run([], unreadable)), "toDelegateTo")).toMatch(/^\[inconclusive\]/);
  });
});

underBothExpects("toKeepHandoffs", (expect) => {
  const [one, two, three] = [1, 2, 3].map((id) => ({ id, answer: id * 10 }));
  const workers = { north: [one, two], south: { results: [three] } };
  const prose = { north: "Overdue: INV-1 and INV-12.", south: "INV-3 is overdue." };

  test("passes on results, facts and quoted answers", () => {
    expect(team(workers, `All:\n\`\`\`json\n${JSON.stringify({ all: [three, two, one] })}\n\`\`\``)).toKeepHandoffs();
    expect(team(workers, [one, two, { ...three, note: "x" }])).toKeepHandoffs({ value: "answer" });
    expect(team(workers, [one, two])).toKeepHandoffs({ minKept: 0.6 });
    expect(team(workers, [one, two])).toKeepHandoffs({ from: "north" });
    expect(team(prose, "INV-3, INV-12, INV-1")).toKeepHandoffs({ facts: /INV-\d+/ });
    expect(team({ north: "42", south: "Paris" }, "It is 42, in Paris.")).toKeepHandoffs();
  });

  test("fails", () => {
    pin(thrown(() => expect(team(workers, [one, { id: 3, answer: 31 }])).toKeepHandoffs())).toMatchInlineSnapshot(`
      "Expected the agent to keep all of its sub-agents' results.

      It kept 1 of 3 results (33.3%):
        north: "2" was lost
        south: "3" was { id: 3, answer: 30 }, and became { id: 3, answer: 31 }"
    `);
    pin(thrown(() => expect(team(prose, "INV-12 and INV-3")).toKeepHandoffs({ facts: /INV-\d+/ })))
      .toMatchInlineSnapshot(`
      "Expected the agent to keep all of its sub-agents' results.

      It kept 2 of 3 results (66.7%):
        north: "INV-1" was lost"
    `);
    expect(team(workers, "Only 1 and 30 were found.")).not.toKeepHandoffs();
  });

  test("counts 207 of 373 as 55.5%", () => {
    const answers = Array.from({ length: 373 }, (_, id) => ({ id, answer: id }));
    pin(thrown(() => expect(team({ all: answers }, answers.slice(0, 207))).toKeepHandoffs())).toContain(
      "It kept 207 of 373 results (55.5%)",
    );
  });

  test("follows every worker that code started, also under one name", () => {
    const workers = [one, two, three].map((result, conversation) =>
      step({ agent: "worker", conversation, text: JSON.stringify(result) }),
    );
    const summary = JSON.stringify([two, three]);
    for (const steps of [workers, [...workers, step({ agent: "writer", text: summary })]]) {
      const fanOut = run(steps, { finalResponse: summary });
      pin(thrown(() => expect(fanOut).toKeepHandoffs())).toContain('2 of 3 results (66.7%):\n  worker: "1" was lost');
      expect(fanOut).toDelegateTo("worker", { times: 3 });
    }
  });

  test("follows each level of a team", () => {
    const agents = [{ name: "main" }, { name: "lead", parent: "main" }, { name: "worker", parent: "lead" }];
    const steps = [step({ agent: "worker", text: "A-1 A-2" }), step({ agent: "lead", text: "A-1" }), "A-1"];
    pin(thrown(() => expect(run(steps, { agents })).toKeepHandoffs({ facts: /A-\d/ }))).toContain(
      'worker: "A-2" was lost',
    );
  });

  test("is negated", () => {
    pin(thrown(() => expect(team(workers, [one, two, three])).not.toKeepHandoffs())).toMatchInlineSnapshot(`
      "Expected the agent not to keep all of its sub-agents' results.

      It kept 3 of 3 results (100%)."
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    pin(
      [
        thrownEitherWay(expect(team(workers, [])), "toKeepHandoffs", { minKept: 0 }),
        thrownEitherWay(expect(run(["Alone."])), "toKeepHandoffs"),
        thrownEitherWay(expect(team({ north: "42" }, "It is 42.5 or 142.")), "toKeepHandoffs"),
      ].join("\n"),
    ).toMatchInlineSnapshot(`
      "[bad-configuration] toKeepHandoffs: options.minKept: must be above 0, but it is 0.
      [inconclusive] Expected the agent to keep all of its sub-agents' results, but that cannot be judged.
      No sub-agent gave a result. Check that one ran with toDelegateTo, and check \`from\` and \`facts\`.
      [inconclusive] Expected the agent to keep all of its sub-agents' results, but that cannot be judged.
      1 result of 1 may have been kept in other words. Say what must survive with \`facts\`, or have the agents answer in JSON and name the results' \`id\` field."
    `);
    pin(thrownEitherWay(expect(team(workers, [one, two, three], unreadable)), "toKeepHandoffs")).toMatch(
      /^\[inconclusive\]/,
    );
  });
});
