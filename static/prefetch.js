// Predicts the chunks that a scenario needs, so that they load in parallel instead of one round trip at a time.

/** More than this much of a link is not searched. */
const MAX_SEARCHED_CHARACTERS = 1_000_000;

/**
 * Returns a key for each tool in `scenario`, and the empty key that all scenarios have. `scripts/profile.js` uses it too.
 *
 * @param {string} scenario
 */
function listLoadKinds(scenario) {
  const suffix = /\bscript\s*=/.test(scenario) ? " script" : "";
  return ["", ...new Set(Array.from(scenario.matchAll(/\btool\s*=\s*["'](\w+)/g), ([, tool]) => tool + suffix))];
}

/** Returns the start of the scenario in the page's link, or what the default example has if there is none. */
async function readLinkedScenario() {
  const encoded = /\bs=1\.([\w-]+)/.exec(location.hash)?.[1];
  if (!encoded) return 'tool = "bteq"';
  const packed = new Blob([Uint8Array.fromBase64(encoded, { alphabet: "base64url" })]).stream();
  const reader = packed
    .pipeThrough(new DecompressionStream("deflate"))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let text = "";
  while (text.length < MAX_SEARCHED_CHARACTERS) {
    const { value } = await reader.read();
    if (value === undefined) break;
    text += value;
  }
  return text;
}

/** Returns the indexes of the likely chunks of the module `name`. @param {string} name */
// biome-ignore lint/correctness/noUnusedVariables: boot.js calls it.
async function predictChunks(name) {
  // The page reports a damaged link.
  const kinds = listLoadKinds(await readLinkedScenario().catch(() => ""));
  return [...new Set(kinds.flatMap((kind) => new Map(LIKELY_CHUNKS[name]).get(kind) ?? []))];
}
