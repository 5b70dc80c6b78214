// All that the benchmarks use of the package in their own process.
export { matchers } from "../matchers/index.ts";
export { settingsOf } from "../src/executor/settings.ts";
export { runTrial } from "../src/executor/run-trial.ts";
export { commandHarness, pi } from "../src/harness/index.ts";
export { baseEnvironment } from "../src/harness/program/environment.ts";
export { harnessOfHarness } from "../src/loop/index.ts";
export { installInterceptors } from "../src/network/install.ts";
export { findProtocol, toModelRequest } from "../src/protocols/index.ts";
export { scriptedModel } from "../src/protocols/script.ts";
export { writeReports } from "../src/report/write-reports.ts";
export { createTrajectory } from "../src/trajectory/create-trajectory.ts";
