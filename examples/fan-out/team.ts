// Four workers each answer a share of the questions and save their answers. A lead then sums them up.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import OpenAI from "openai";
import { defineHarness } from "vitest-retread";

const client = new OpenAI();
const SHARE = 100;

async function ask(input: string, signal: AbortSignal) {
  return (await client.responses.create({ model: "gpt-4o-mini", input }, { signal })).output_text;
}

export const team = defineHarness<{ questions: number }>({
  name: "team",
  async run({ prompt, input, workspace, signal, agent }) {
    await mkdir(join(workspace, "results"));
    const workers = Array.from({ length: Math.ceil(input.questions / SHARE) }, (_, index) =>
      agent(`worker-${index + 1}`, async () => {
        const range = `${index * SHARE + 1} to ${Math.min((index + 1) * SHARE, input.questions)}`;
        const answers = await ask(`${prompt} Take ${range}. Reply with a JSON list of { id, square }.`, signal);
        await writeFile(join(workspace, `results/worker-${index + 1}.json`), answers);
        return answers;
      }),
    );
    const reports = await Promise.all(workers);
    return agent("lead", () => ask(`Merge these into one JSON list:\n${reports.join("\n")}`, signal));
  },
});
