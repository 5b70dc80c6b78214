// The list of matchers. Their types and their YAML asserts derive from it.
export * from "./to-call-tool.ts";
export * from "./to-call-tools-in-order.ts";
export * from "./to-change-only.ts";
export * from "./to-delegate-to.ts";
export * from "./to-finish-with.ts";
export * from "./to-have-no-tool-errors.ts";
export * from "./to-keep-handoffs.ts";
export * from "./to-make-progress.ts";
export * from "./to-make-request.ts";
export * from "./to-match-trajectory.ts";
export * from "./to-only-call-tools.ts";
export * from "./to-respond-with-json.ts";
export * from "./to-respond-with.ts";
export * from "./to-stay-within.ts";
export * from "./to-write-file.ts";
