// Finds the chunks that most profiled scenarios of each kind need, for `static/prefetch.js`.

import { readFileSync } from "node:fs";

/** A lower share saves round trips, and downloads more that a link does not need. */
const MIN_SHARE = 0.95;

/**
 * @param {string} directory Has the outputs of `scripts/profile.js` and of `crates/splitter`.
 * @param {string} name
 */
export function listLikelyChunks(directory, name) {
  /** @type {string[][]} */
  const kindsByScenario = JSON.parse(readFileSync(`${directory}/kinds.json`, "utf8"));
  const lines = readFileSync(`${directory}/${name}.profile.chunks`, "utf8").split("\n");
  return Array.from(new Set(kindsByScenario.flat()), (kind) => {
    const scenarioLines = lines.filter((_, index) => kindsByScenario[index]?.includes(kind));
    const uses = Map.groupBy(scenarioLines.join(" ").match(/\d+/g) ?? [], Number);
    return [
      kind,
      [...uses].filter(([, list]) => list.length >= MIN_SHARE * scenarioLines.length).map(([index]) => index),
    ];
  });
}
