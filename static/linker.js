// Links the chunks of a split module to its shell, in the page and in the engine's worker. See `crates/splitter`.

/**
 * Returns a function that instantiates a chunk. The core must be the first, and loads any missing one as it calls it.
 *
 * A worker gets this function as source text, so it must reference nothing else.
 *
 * @param {WebAssembly.Exports} shell
 * @param {string} chunkPrefix The URL of a chunk, without its `.INDEX.wasm`.
 * @param {(message: string) => void} onFailure Is called if a chunk cannot be loaded, before the call into it throws.
 */
// biome-ignore lint/correctness/noUnusedVariables: boot.js calls it.
function createLinker(shell, chunkPrefix, onFailure) {
  let chunkIndexes = new Uint16Array();

  /** The wasm caller cannot be suspended, so the request is synchronous. @param {string} url */
  function fetchSynchronously(url) {
    const request = new XMLHttpRequest();
    request.open("GET", url, false);
    // A page's synchronous request can return only text. In this encoding, the low byte of each character is the byte.
    request.overrideMimeType("text/plain; charset=x-user-defined");
    request.send();
    if (request.status !== 200) throw new Error(`${url}: ${request.status}`);
    return Uint8Array.from(request.responseText, (character) => character.charCodeAt(0));
  }

  /** @param {number} slot */
  function loadSlot(slot) {
    try {
      const bytes = fetchSynchronously(`${chunkPrefix}.${chunkIndexes[slot]}.wasm`);
      new WebAssembly.Instance(new WebAssembly.Module(bytes), imports);
    } catch (error) {
      onFailure("A part of dryload could not be downloaded. Check the connection, and reload the page.");
      throw error;
    }
  }

  const imports = { shell, linker: { load_slot: loadSlot } };
  return async (/** @type {WebAssembly.Module} */ chunk) => {
    const [slots] = WebAssembly.Module.customSections(chunk, "slots");
    if (slots) chunkIndexes = new Uint16Array(slots);
    await WebAssembly.instantiate(chunk, imports);
  };
}
