import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { readTrajectory } from "../../src/logs/index.ts";
import { toAtif } from "../../src/logs/write-atif.ts";
import { tryParseJson } from "../../src/shared/json.ts";
import { atifSchema } from "../logs/atif-schema.ts";
import { read } from "../logs/samples.ts";
import { corpus } from "./corpus.ts";

// Each count below comes by another route than the reader takes, mostly from records that the reader ignores.

const files = (pattern) => globSync(pattern, { cwd: corpus() }).sort();
const records = (path) => readFileSync(path, "utf8").split("\n").map(tryParseJson).filter(Boolean);
const sum = (items, of) => items.reduce((total, item) => total + (of(item) ?? 0), 0);
const signature = (name, args) =>
  `${name} ${JSON.stringify(typeof args === "string" ? (tryParseJson(args) ?? args) : args)}`;

async function check(file, { calls, input, output, cached }) {
  const trajectory = await readTrajectory(corpus(file));
  const expected = calls.map(([name, args]) => signature(name, args));
  const found = trajectory.toolCalls.map(({ name, args }) => signature(name, args));
  const inOrder = (list) => (trajectory.agents.length > 1 ? list.toSorted() : list);
  expect(inOrder(found)).toEqual(inOrder(expected));
  expect(trajectory.usage).toMatchObject({ inputTokens: input, outputTokens: output, cacheReadTokens: cached });

  const written = JSON.stringify(toAtif(trajectory));
  atifSchema.parse(JSON.parse(written));
  const back = await read({ "t.json": written });
  expect([back.usage, back.finalResponse, back.toolCalls.length]).toEqual([
    trajectory.usage,
    trajectory.finalResponse,
    found.length,
  ]);
  return trajectory;
}

test("the corpus is whole", () => {
  expect(["dsh/*/*.jsonl", "agent-logs/*/*.jsonl", "atif/*/*.json"].map((pattern) => files(pattern).length)).toEqual([
    76, 9, 8,
  ]);
});

test.each(files("dsh/*/*.jsonl"))("%s", async (file) => {
  const all = files(`${dirname(file)}/*.jsonl`).map((path) => ({ path, rows: records(corpus(path)) }));
  const family = all.filter(({ path }) => path === file);
  for (const { rows } of family)
    family.push(...all.filter((other) => other.rows !== rows && other.rows[0].parentSession === rows[0].id));
  const own = family.flatMap(({ rows }) =>
    rows.slice(rows[0].seedLength ? rows.findIndex((row) => row.type === "session/end-seed") : 0),
  );
  const usages = own.flatMap((row) => row.data?.chunk?.usage ?? []);
  const trajectory = await check(file, {
    calls: own.filter((row) => row.type === "tool/call").map(({ data }) => [data.name, data.arguments]),
    input: sum(usages, (usage) => usage.inputTokens + (usage.cacheReadTokens ?? 0) + (usage.cacheWriteTokens ?? 0)),
    output: sum(usages, (usage) => usage.outputTokens),
    cached: sum(usages, (usage) => usage.cacheReadTokens),
  });
  const errors = own.filter((row) => row.type === "tool/result" && row.data.message.content[0].isError);
  expect(trajectory.toolCalls.filter((call) => call.status !== "ok")).toHaveLength(errors.length);
  expect(trajectory.agents).toHaveLength(family.length);
});

test.each(files("agent-logs/*/{*claude*,agent*,compaction*}.jsonl"))("%s", async (file) => {
  const children =
    basename(file) === "agent_session.jsonl" ? records(corpus(join(dirname(file), "agent-atest01.jsonl"))) : [];
  const messages = [...records(corpus(file)), ...children]
    .filter((row) => row.type === "assistant")
    .map((row) => row.message);
  const usages = [...new Map(messages.map(({ id, usage }) => [id, usage])).values()];
  await check(file, {
    calls: messages.flatMap(({ content }) =>
      content.filter((block) => block.type === "tool_use").map((block) => [block.name, block.input]),
    ),
    input: sum(
      usages,
      (usage) => usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0),
    ),
    output: sum(usages, (usage) => usage.output_tokens),
    cached: sum(usages, (usage) => usage.cache_read_input_tokens),
  });
});

test.each(files("agent-logs/*/codex*.jsonl"))("%s", async (file) => {
  const payloads = records(corpus(file)).map((row) => row.payload);
  const total = payloads.findLast((payload) => payload.info)?.info.total_token_usage;
  await check(file, {
    calls: payloads
      .filter((payload) => payload.call_id && payload.name)
      .map((call) => [call.name, call.arguments ?? call.input]),
    input: total?.input_tokens ?? 0,
    output: total?.output_tokens ?? 0,
    cached: total?.cached_input_tokens ?? 0,
  });
});

test.each(files("agent-logs/*/{pi-*,large-session}.jsonl"))("%s", async (file) => {
  const messages = records(corpus(file)).flatMap((row) => row.message ?? []);
  await check(file, {
    calls: messages.flatMap(({ content = [] }) =>
      content.filter((block) => block.type === "toolCall").map((block) => [block.name, block.arguments]),
    ),
    input: sum(messages, ({ usage }) => usage && usage.input + usage.cacheRead + usage.cacheWrite),
    output: sum(messages, ({ usage }) => usage?.output),
    cached: sum(messages, ({ usage }) => usage?.cacheRead),
  });
});

test.each(files("atif/*/*.json"))("%s", async (file) => {
  const { steps, final_metrics: stated } = JSON.parse(readFileSync(corpus(file), "utf8"));
  // A continuation's totals include the files before it.
  const totals = file.includes(".cont-") ? undefined : stated;
  await check(file, {
    calls: steps.flatMap((step) => step.tool_calls ?? []).map((call) => [call.function_name, call.arguments]),
    input: totals?.total_prompt_tokens ?? sum(steps, (step) => step.metrics?.prompt_tokens),
    output: totals?.total_completion_tokens ?? sum(steps, (step) => step.metrics?.completion_tokens),
    cached: totals?.total_cached_tokens ?? 0,
  });
});

test("the τ-bench conversations give the replies and tool calls that they hold", async () => {
  const trajectories = [];
  for (const record of JSON.parse(readFileSync(corpus("tau-bench/gpt-4o-airline.json"), "utf8"))) {
    const trajectory = await read({ "t.json": record });
    const results = record.traj
      .filter((message) => message.role === "tool")
      .map(({ name, content }) => [name, content]);
    expect(trajectory.toolCalls.map(({ name, result }) => [name, result])).toEqual(results);
    trajectories.push(trajectory);
  }
  expect([
    sum(trajectories, ({ steps }) => steps.length),
    sum(trajectories, ({ toolCalls }) => toolCalls.length),
  ]).toEqual([2454, 1164]);
});
