// Usage: node scripts/profile.js DIRECTORY
//
// Opens a link to each example, lesson and test case with DIRECTORY/{dryload,worker}.instrumented.wasm, and writes the
// functions that each ran to DIRECTORY/{dryload,worker}.profile, for `crates/splitter`. DIRECTORY/kinds.json gets their tools.
// The links in crates/cli/tests/frozen must stay out of the profile, since the test of the download size uses them.

import { globSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { runInNewContext } from "node:vm";
import { deflateSync } from "node:zlib";
import { loadProgram, runPage } from "./headless-page.js";

const directory = process.argv[2];
const [page, engine] = ["dryload", "worker"].map((name) => loadProgram(name, `${directory}/${name}.instrumented.wasm`));

/** @param {string} pattern */
const listFiles = (pattern) => globSync(pattern).sort();

/** @param {string} scenario */
const buildFragment = (scenario) => `#s=1.${deflateSync(scenario).toString("base64url")}`;

const example = readFileSync("crates/scenario/scenarios/million.toml", "utf8");
/** @param {string} path */
const readText = (path) => readFileSync(path, "utf8");

/** Each fragment with its scenario, if that is typical of its tools. */
const links = [
  ["", ""],
  ...listFiles("crates/scenario/scenarios/*.toml").map((path) => [
    `#example=${basename(path, ".toml")}`,
    readText(path),
  ]),
  ...listFiles("crates/scenario/lessons/*.toml").map((_, index) => [`#lesson=${index + 1}`, ""]),
  ...listFiles("crates/engine/tests/cases/*.toml").map((path) => [buildFragment(readText(path)), readText(path)]),
  ...["record=1", "at=1", "tab=records", "tab=tables", "mode=embed"].map((view) => [`#example=position&${view}`, ""]),
  // A link without its data file, and one with an error.
  ...['file = "data.csv"', "unknown_key = 1"].map((line) => [
    buildFragment(example.replace(/^generate = .*/m, line)),
    "",
  ]),
];

/** @param {{ coverage: WebAssembly.Memory }} exports */
function formatCoverage({ coverage }) {
  const flags = new Uint8Array(coverage.buffer);
  const indexes = [];
  for (let index = flags.indexOf(1); index >= 0; index = flags.indexOf(1, index + 1)) indexes.push(index);
  return `${indexes.join(" ")}\n`;
}

let pageProfile = "";
let engineProfile = "";
/** @param {{ coverage: WebAssembly.Memory }} pageExports @param {{ coverage: WebAssembly.Memory }} engineExports */
function recordCoverage(pageExports, engineExports) {
  pageProfile += formatCoverage(pageExports);
  engineProfile += formatCoverage(engineExports);
}
// Each link has a line for its first result, and one that includes all that follows, so that no chunk needs to mix the two.
for (const [fragment] of links) {
  const { scrollLists, pageExports, engineExports } = await runPage(page, engine, fragment, recordCoverage);
  await scrollLists();
  recordCoverage(pageExports, engineExports);
}
writeFileSync(`${directory}/dryload.profile`, pageProfile);
writeFileSync(`${directory}/worker.profile`, engineProfile);
const listLoadKinds = runInNewContext(`${readText("static/prefetch.js")}\nlistLoadKinds`);
writeFileSync(
  `${directory}/kinds.json`,
  JSON.stringify(links.flatMap(([, scenario]) => [listLoadKinds(scenario), []])),
);
