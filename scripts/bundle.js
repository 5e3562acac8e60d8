// Bundles the editor and PGlite into dist/assets, with PGlite's own files and the libraries' licenses.

import { copyFileSync, globSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

const PGLITE_DIRECTORY = "node_modules/@electric-sql/pglite/dist";

const options = /** @type {const} */ ({ bundle: true, minify: true, format: "iife", metafile: true });
const extensions = readdirSync(PGLITE_DIRECTORY).flatMap((name) => name.match(/^(.+)\.tar\.gz$/)?.[1] ?? []);
const results = await Promise.all([
  build({
    ...options,
    entryPoints: ["static/editor/index.js"],
    outfile: "dist/assets/editor.js",
    globalName: "editorExports",
  }),
  build({
    ...options,
    entryPoints: ["static/postgres/worker.js"],
    outfile: "dist/assets/postgres.js",
    // PGlite finds its files beside its script.
    define: { "import.meta.url": "self.bundleUrl", EXTENSION_NAMES: JSON.stringify(extensions) },
    // It imports these only in Node.
    external: ["node:*", "fs", "fs/*", "module", "path", "stream", "stream/*", "url", "util", "zlib"],
    // Emscripten's linker has an `eval`, which these modules never reach and the Content-Security-Policy forbids.
    logOverride: { "direct-eval": "silent" },
  }),
]);

for (const name of ["pglite.wasm", "pglite.data", "initdb.wasm"]) {
  copyFileSync(`${PGLITE_DIRECTORY}/${name}`, `dist/assets/${name}`);
}
for (const name of extensions) {
  copyFileSync(`${PGLITE_DIRECTORY}/${name}.tar.gz`, `dist/assets/postgres-${name}.tar.gz`);
}

const inputPaths = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputPaths.flatMap((path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licenses = [...packages].sort().flatMap((directory) => {
  const name = directory.replace("node_modules/", "");
  return globSync(`${directory}/*LICENSE*`).map((path) => `${name}: ${basename(path)}\n\n${readFileSync(path)}`);
});
writeFileSync("dist/LICENSE-LIBRARIES", licenses.join("\n\n"));
