import { expect, test } from "vitest";
import { recordTravelAgent, startModel } from "./support.ts";

const cities = [
  "Oslo",
  "Rome",
  "Paris",
  "Tokyo",
  "Berlin",
  "Madrid",
  "London",
  "Vienna",
  "Dublin",
  "Athens",
  "Sydney",
  "Boston",
];

test("a probe of a real model tells a drastic edit from a harmless one, and from none", async () => {
  const model = await startModel();
  const project = await recordTravelAgent(model, { cities, stream: false });
  async function probe(edit) {
    const { stdout, output } = await project.retread(["probe", "--json", "--steps", "24"], model.env);
    expect(stdout, output).toMatch(/^\{/);
    const { verdict, changed, noise, tokensSpent } = JSON.parse(stdout);
    console.log(edit, { verdict, changed: changed.value, noise: noise.value, tokensSpent });
    return verdict;
  }

  expect(await probe("no edit")).toBe("within noise");
  project.edit("agent.ts", "Be kind.", "Be polite.");
  expect(await probe("a harmless edit")).toBe("within noise");
  project.edit("agent.ts", 'Lima?", "weather"', 'Lima?", "time"');
  expect(await probe("an example that calls the wrong tool")).toBe("changed");
});
