import { redactAll } from "../../cassette/redact.ts";
import { readTrajectory } from "../../logs/read-trajectory.ts";
import { toAtif } from "../../logs/write-atif.ts";
import { transcript } from "../../report/transcript.ts";
import { configError } from "../../shared/errors.ts";
import { createTrajectory } from "../../trajectory/create-trajectory.ts";

/** `retread inspect FILE`: prints what an agent did, as a transcript, as a Trajectory in JSON, or as ATIF. */
export async function run(
  args: string[],
  options: { json?: boolean; atif?: boolean; full?: boolean },
): Promise<number> {
  const [file] = args;
  if (file === undefined || args.length > 1) throw configError("Name one file: retread inspect FILE.");
  if (options.json && options.atif) throw configError("Choose one of --json and --atif.");
  const trajectory = await readTrajectory(file);

  if (options.json || options.atif) {
    const document = redactAll(options.atif ? toAtif(trajectory) : trajectory);
    process.stdout.write(`${inertJson(document)}\n`);
  } else {
    // Secrets go before long texts are cut, since half a key is no longer recognised.
    const { steps, agents, notes } = trajectory;
    process.stdout.write(
      `${transcript(createTrajectory(redactAll({ steps, agents, notes })), options.full ?? false)}\n`,
    );
  }
  return 0;
}

/** JSON that reads back the same, with escapes for what a terminal or a CI log would act on. */
function inertJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(
    /[\x7f-\x9f\u2028\u2029\p{Bidi_Control}]|#(?=#\w*\[)/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
