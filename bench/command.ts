// Timing the command.

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";

/** Writes `scenario` beside the data file `file`, and returns its path. */
export function writeScenario(file: string, scenario: string): string {
  const path = file.replace("data.csv", "scenario.toml");
  writeFileSync(path, scenario);
  return path;
}

/** Runs the release build, and returns its wall time with its output. A failed load is a result, and not an error. */
export function runCommand(args: string[], keepsOutput = false): { elapsed: number; output: string } {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync("target/release/dryload", args, {
    stdio: ["ignore", keepsOutput ? "pipe" : "ignore", "pipe"],
    encoding: "utf8",
  });
  if (status !== 0 && status !== 1) throw new Error(`dryload ${args.join(" ")} exited with ${status}: ${stderr}`);
  return { elapsed: performance.now() - start, output: stdout };
}
