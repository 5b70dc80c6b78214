import { en } from "zod/locales";
import * as z from "zod/mini";
import { mapStrings } from "../shared/json.ts";

const line = z.string().check(z.trim(), z.minLength(1), z.maxLength(500));
const lines = z._default(z.array(line).check(z.maxLength(20)), []);
const criterionId = z.string().check(z.regex(/^[\w.-]{1,60}$/, "Expected a short id such as adds-negatives"));

export const planSchema = z.object({
  goal: line,
  criteria: z.array(z.object({ id: criterionId, text: line })).check(z.minLength(1), z.maxLength(10)),
  preserve: lines,
  outOfScope: lines,
});

const word = <const Words extends [string, ...string[]]>(words: Words): z.ZodMiniType<Words[number]> =>
  z.pipe(
    z.transform((value) => (typeof value === "string" ? value.trim().toLowerCase() : value)),
    z.enum(words),
  );

const observation = z.object({
  id: line,
  text: z.optional(line),
  status: word(["verified", "failing", "unproven", "withdrawn"]),
  evidence: z._default(z.string().check(z.trim(), z.maxLength(4000)), ""),
  severity: z._default(word(["blocker", "major", "minor"]), "major"),
});

const reportSchema = z.object({ observations: z.array(observation).check(z.maxLength(2000)), complete: z.boolean() });

/** The development document. */
export type Plan = z.infer<typeof planSchema>;
export type QaReport = z.infer<typeof reportSchema>;
export type Reading<T> = { value: T } | { violation: string };

export const CHECK_PREFIX = "check:";

export function readPlan(value: unknown, known: Map<string, string>): Reading<Plan> {
  return read(planSchema, value, (plan) => idFaults(plan.criteria, known));
}

export function readReport(value: unknown, known: Map<string, string>): Reading<QaReport> {
  const reading = read(reportSchema, value, (report) => idFaults(ownObservations(report), known));
  return "value" in reading ? { value: { ...reading.value, observations: ownObservations(reading.value) } } : reading;
}

/** A role's folder is disposable, so paths into it are made relative. */
export function withoutFolder<T>(value: T, folder: string): T {
  return mapStrings(value, (text) => text.replaceAll(folder, "."));
}

/** Only the runtime speaks for a check. */
function ownObservations(report: QaReport): QaReport["observations"] {
  return report.observations.filter(({ id }) => !id.startsWith(CHECK_PREFIX));
}

function read<T>(schema: z.ZodMiniType<T>, value: unknown, faultsOf: (value: T) => string[]): Reading<T> {
  // These messages go to the model, so cassettes hold them: new wording would make a replay diverge.
  const { data, error } = schema.safeParse(value, { error: en().localeError });
  const faults = error ? [z.prettifyError(error)] : faultsOf(data);
  return error || faults.length > 0 ? { violation: faults.join("\n") } : { value: data };
}

/** An id that changed its meaning would hide a gap, or make a new failure look like a regression. */
function idFaults(items: { id: string; text?: string }[], known: Map<string, string>): string[] {
  const seen = new Set<string>();
  return items.flatMap(({ id, text }) => {
    const meaning = known.get(id);
    if (seen.has(id)) return `The id "${id}" is given twice.`;
    seen.add(id);
    if (meaning === undefined) return text === undefined ? `The id "${id}" is new, so it needs a "text".` : [];
    if (text === undefined || text === meaning) return [];
    return `The id "${id}" already stands for ${JSON.stringify(meaning)}. Repeat that text, or choose a new id.`;
  });
}
