// Loads the JavaScript libraries that `scripts/bundle.js` builds, each on first use. The page calls these functions.

/** @type {Promise<typeof import("./editor/index.js")> | undefined} */
let editorLibrary;

/** Runs the editor's bundle from a blob, since the single file has it in its document. */
async function fetchEditor() {
  const script = document.createElement("script");
  script.src = URL.createObjectURL(createScript(await (await fetchAsset("editor.js")).text()));
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
  return /** @type {any} */ (window).editorExports;
}

Object.assign(window, {
  /** A download that failed is retried by the next call. */
  loadEditor: () => (editorLibrary = editorLibrary?.catch(fetchEditor) ?? fetchEditor()),

  /** The single file has no PGlite, and gets `undefined`. */
  spawnPostgres() {
    if (!scriptUrl) return undefined;
    const url = JSON.stringify(getAssetUrl("postgres.js"));
    // Only a worker made from a blob inherits the page's Content-Security-Policy.
    return new Worker(URL.createObjectURL(createScript(`self.bundleUrl = ${url}; importScripts(bundleUrl);`)));
  },
});
