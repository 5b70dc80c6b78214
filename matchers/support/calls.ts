import { count } from "../../src/shared/text.ts";
import { conversationOf } from "../../src/trajectory/team.ts";
import type { ToolCall, Trajectory } from "../../src/trajectory/types.ts";
import { plain, section, show } from "./show.ts";

/** A tool call, and where in the run it was made. */
export interface PlacedCall extends ToolCall {
  /** Counted from 1. */
  step: number;
  /** Missing for the main agent. */
  subAgent?: string;
  conversation: string;
}

export function callsOf(trajectory: Trajectory, agent?: string): PlacedCall[] {
  return trajectory.steps.flatMap((step, index) => {
    if (agent !== undefined && step.agent !== agent) return [];
    const subAgent = step.agent === trajectory.agents[0]?.name ? undefined : step.agent;
    const conversation = conversationOf(step);
    return step.toolCalls.map((call) => ({ ...call, step: index + 1, subAgent, conversation }));
  });
}

export function placeOf(call: PlacedCall): string {
  return `step ${call.step}${call.subAgent === undefined ? "" : ` (${plain(call.subAgent)})`}`;
}

export function showCall(call: PlacedCall): string {
  return `${placeOf(call)}: ${plain(call.name)} ${show(call.args)}`;
}

export function showCallAndResult(call: PlacedCall): string {
  return `${showCall(call)} → ${call.result === undefined ? "no result" : show(call.result)}`;
}

/** Every call of the run, or those around `focus`. */
export function listCalls(calls: PlacedCall[], focus?: PlacedCall): string {
  if (calls.length === 0) return "It called no tool.";
  return section(`It made ${count(calls.length, "tool call")}`, calls, showCall, focus && calls.indexOf(focus));
}

/** Follows a claim that is about one agent. */
export function byAgent(agent: string | undefined): string {
  return agent === undefined ? "" : ` (as ${show(agent)})`;
}
