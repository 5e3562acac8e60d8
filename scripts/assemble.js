// Turns dist/assets into a release: a directory named after its contents, its page, its service worker, and the single file.

import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { transformSync } from "esbuild";
import { listLikelyChunks } from "./likely-chunks.js";

/** The output of `scripts/prerender.js`. Without it, a first visit waits for the modules. */
const firstScreen = process.argv[2] ? readFileSync(process.argv[2], "utf8") : "";
const template = readFileSync("index.html", "utf8").replace("</template>", (endTag) => firstScreen + endTag);
const bootScripts = ["linker", "prefetch", "first-screen", "libraries", "boot"].map((name) =>
  readFileSync(`static/${name}.js`, "utf8"),
);
const isSplit = existsSync("dist/assets/worker.all.wasm");
const likelyChunks = (isSplit ? ["dryload", "worker"] : []).map((name) => [
  name,
  listLikelyChunks(dirname(process.argv[2]), name),
]);
const constants = `const IS_SPLIT = ${isSplit};\nconst LIKELY_CHUNKS = ${JSON.stringify(Object.fromEntries(likelyChunks))};`;
// Its identifiers stay, since it passes the source of some functions to workers.
const boot = transformSync([constants, ...bootScripts].join("\n"), { minifyWhitespace: true });
writeFileSync("dist/assets/boot.js", boot.code);
// These are part of every first download.
for (const name of ["dryload.js", "worker.js", "style.css"]) {
  const path = `dist/assets/${name}`;
  const loader = name.endsWith(".css") ? "css" : "js";
  writeFileSync(path, transformSync(readFileSync(path), { loader, minify: true }).code);
}
const assets = new Map(readdirSync("dist/assets").map((name) => [name, readFileSync(`dist/assets/${name}`)]));
/** The service worker and the single file omit PGlite for its size, and the numbered chunks, since they have the complete ones. */
const offlineAssets = [...assets].filter(([name]) => !/^(postgres|pglite|initdb)\b|\.\d+\.wasm$/.test(name));

/** @param {string} name */
const text = (name) => String(assets.get(name));

/** @param {string} contents */
const allowed = (contents) => `'sha256-${hash("sha256", contents, "base64")}'`;

function writeSite() {
  const digest = hash("sha256", Buffer.concat([Buffer.from(template), ...assets.values()]), "buffer");
  const directory = `assets-${digest.readUInt32BE()}`;
  renameSync("dist/assets", `dist/${directory}`);
  writeFileSync("dist/index.html", template.replaceAll('"assets/', `"${directory}/`));
  const release = { directory, files: offlineAssets.map(([name]) => `${directory}/${name}`) };
  writeFileSync("dist/sw.js", `const RELEASE = ${JSON.stringify(release)};\n${readFileSync("static/sw.js")}`);
}

function writeSingleFile() {
  const scripts = [readFileSync("static/blob-fallback.js", "utf8"), text("dryload.js"), text("boot.js")];
  const embedded = offlineAssets.filter(([name]) => !["dryload.js", "boot.js", "style.css", "icon.svg"].includes(name));
  const blocks = embedded.map(
    ([name, bytes]) =>
      `<script type="text/plain" id="${name}">${gzipSync(bytes, { level: 9 }).toString("base64")}</script>`,
  );
  const page = template
    .replace("script-src 'self'", `script-src ${scripts.map(allowed).join(" ")}`)
    .replace("style-src 'self'", `style-src ${allowed(text("style.css"))}`)
    .replace(/(connect|img)-src 'self'/g, "$1-src data:")
    .replace("assets/icon.svg", `data:image/svg+xml;base64,${btoa(text("icon.svg"))}`)
    .replace(/<link rel="stylesheet".*/, () => `<style>${text("style.css")}</style>`)
    .replace(/^.*"assets\/.*\n/gm, "")
    .replace(
      "</body>",
      () => `${[...blocks, ...scripts.map((script) => `<script>${script}</script>`)].join("\n")}\n</body>`,
    );
  writeFileSync("dist/dryload.html", page);
}

writeSite();
writeSingleFile();
