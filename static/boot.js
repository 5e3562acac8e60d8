// Starts the page, and gives it a way to start its two workers: the engine's and the SQL console's.
//
// `./dev dist` puts `linker.js`, `prefetch.js` and `first-screen.js` above this.

/** Longer than the page's `DEBOUNCE_MS`, so that its delayed requests count as part of the first result. */
const IDLE_MS = 150;

/** Empty in the single file. */
const scriptUrl = /** @type {HTMLScriptElement} */ (document.currentScript).src;

/** @param {string} name */
function getAssetUrl(name) {
  return new URL(name, scriptUrl || document.baseURI).href;
}

/** @param {string} name */
async function fetchAsset(name) {
  // The single file carries its assets with it.
  const embedded = document.getElementById(name)?.textContent;
  if (embedded) {
    const packed = await fetch(`data:;base64,${embedded}`);
    return new Response(packed.body?.pipeThrough(new DecompressionStream("gzip")));
  }
  const response = await fetch(getAssetUrl(name));
  if (!response.ok) throw new Error(`${name}: ${response.status}`);
  return response;
}

/** Compiles while downloading. @param {string} name */
async function compileAsset(name) {
  const response = await fetchAsset(name);
  const headers = { "Content-Type": "application/wasm" };
  // The browser caches compiled code only for the original response, but rejects one with another media type.
  const hasWasmType = response.headers.get("Content-Type") === headers["Content-Type"];
  return WebAssembly.compileStreaming(hasWasmType ? response : new Response(response.body, { headers }));
}

/** Without a download to wait for, a split module starts with its complete chunk. */
const startsComplete = !scriptUrl || Boolean(navigator.serviceWorker?.controller);

/**
 * The chunks to start the module `name` with: none unless the build is split, and else the core and the likely ones.
 *
 * @param {string} name
 */
async function compileFirstChunks(name) {
  if (!IS_SPLIT) return [];
  if (startsComplete) return [await compileAsset(`${name}.all.wasm`)];
  const [core, likely] = await Promise.all([
    compileAsset(`${name}.0.wasm`),
    predictChunks(name).then((indexes) =>
      Promise.allSettled(indexes.map((index) => compileAsset(`${name}.${index}.wasm`))),
    ),
  ]);
  // One that failed is requested again if it is called.
  return [core, ...likely.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []))];
}

/**
 * @typedef {object} Program
 * @property {{ blob: Blob, url: string }} glue
 * @property {WebAssembly.Module | ArrayBuffer} module The shell, if there are `chunks`.
 * @property {WebAssembly.Module[]} [chunks]
 * @property {string} [chunkPrefix]
 */

/** Runs in each worker. Requests that arrive before its program are dispatched again after it. */
function awaitProgram() {
  const scope = /** @type {any} */ (self);
  /** @param {Program} program */
  const instantiateProgram = ({ glue, module }) => {
    // On a file: URL, WebKit imports a blob only by a URL that the page has made, and Chromium only by the worker's own.
    try {
      scope.importScripts(URL.createObjectURL(glue.blob));
    } catch {
      scope.importScripts(glue.url);
    }
    return { api: scope.glueExports, shell: scope.glueExports.initSync({ module }) };
  };
  /** @type {unknown[]} */
  const earlyRequests = [];
  /** @param {Program} program @param {MessagePort[]} ports */
  const startProgram = async (program, [modulePort, chunkPort]) => {
    // The page fetches a further module, since the single file has it in its document. See `on_demand.rs`.
    scope.loadModule = async (/** @type {string} */ name) => {
      modulePort.postMessage(name);
      const { data: program } = await new Promise((resolve) => (modulePort.onmessage = resolve));
      if (!program) throw new Error(`The module ${name} could not be fetched.`);
      return instantiateProgram(program).api;
    };
    // See `helper_pool.rs`. A helper that fails must not count as a crash of this worker.
    // One core is left to the browser, which reads the file and compiles meanwhile.
    scope.startHelpers = () =>
      Array.from({ length: Math.min(navigator.hardwareConcurrency - 2, 3) }, () => {
        const helper = new Worker(location.href);
        helper.onerror = (event) => event.preventDefault();
        helper.postMessage(program, [new MessageChannel().port1, new MessageChannel().port1]);
        return helper;
      });
    const { api, shell } = instantiateProgram(program);
    if (program.chunks?.length) {
      const linkChunk = createLinker(shell, program.chunkPrefix ?? "", (message) => chunkPort.postMessage(message));
      for (const chunk of program.chunks) await linkChunk(chunk);
      chunkPort.onmessage = ({ data: completeChunk }) => {
        program.chunks = [completeChunk];
        linkChunk(completeChunk);
      };
    }
    self.onmessage = null;
    api.start_worker();
    for (const request of earlyRequests) dispatchEvent(new MessageEvent("message", { data: request }));
  };
  self.onmessage = ({ data, ports }) => {
    if (ports.length === 0) earlyRequests.push(data);
    else startProgram(data, [...ports]).catch((error) => reportError(error));
  };
}

/** @param {string} source */
function createScript(source) {
  return new Blob([source], { type: "text/javascript" });
}

/** @param {string} name */
async function fetchGlue(name) {
  const response = await fetchAsset(`${name}.js`);
  // Every glue script declares `wasm_bindgen`, and a worker may import several. The block keeps them apart.
  const blob = createScript(`{${await response.text()}\nself.glueExports = wasm_bindgen;}`);
  return { blob, url: URL.createObjectURL(blob) };
}

/** The module stays bytes, since on a file: URL a compiled one does not cross a MessageChannel. @param {string} name */
async function fetchProgram(name) {
  const [glue, wasm] = await Promise.all([fetchGlue(name), fetchAsset(`${name}_bg.wasm`)]);
  return { glue, module: await wasm.arrayBuffer() };
}

/** The module is compiled, so that a worker that replaces another starts at once. @param {string} name */
async function compileProgram(name) {
  const [glue, module] = await Promise.all([fetchGlue(name), compileAsset(`${name}_bg.wasm`)]);
  return { glue, module };
}

/** @returns {Promise<Program>} */
async function compileEngine() {
  const [program, chunks] = await Promise.all([compileProgram("worker"), compileFirstChunks("worker")]);
  return { ...program, chunks, chunkPrefix: getAssetUrl("worker") };
}

const workerPrologue = scriptUrl ? "" : `(${emulateBlobReading})();`;
// Only a worker made from a blob inherits the page's Content-Security-Policy.
const workerScript = URL.createObjectURL(createScript(`${workerPrologue}${createLinker}\n(${awaitProgram})()`));

/** Resolves once the application has mounted, which on a slow device takes longer than `IDLE_MS`. */
const firstRequest = Promise.withResolvers();

/** Runs a program, and counts its requests in flight. */
class ProgramWorker extends Worker {
  pendingCount = 0;
  lastReplyTimeMs = 0;
  /** Keeps the requests of the single file in order, since preparing one is asynchronous. */
  sendQueue = Promise.resolve();

  /** @param {Promise<Program>} program */
  constructor(program) {
    super(workerScript);
    const modules = new MessageChannel();
    const chunks = new MessageChannel();
    modules.port1.onmessage = async ({ data: name }) =>
      modules.port1.postMessage(await fetchProgram(name).catch(() => null));
    this.chunkPort = chunks.port1;
    this.chunkPort.onmessage = ({ data: message }) => showMessage(message, "alert");
    this.addEventListener("message", ({ data }) => {
      // A number reports progress, and answers no request.
      if (typeof data === "number") return;
      this.pendingCount--;
      this.lastReplyTimeMs = performance.now();
    });
    program.then(
      (loaded) => super.postMessage(loaded, [modules.port2, chunks.port2]),
      () => this.dispatchEvent(new Event("error")),
    );
  }

  /** @param {any} request */
  postMessage(request) {
    firstRequest.resolve(undefined);
    this.pendingCount++;
    if (scriptUrl) return super.postMessage(request);
    this.sendQueue = this.sendQueue
      .then(async () => super.postMessage(await attachBlobBytes(request)))
      .catch(() => void this.dispatchEvent(new Event("error")));
  }

  terminate() {
    this.pendingCount = 0;
    super.terminate();
  }
}

/** @type {ProgramWorker | undefined} */
let engineWorker;

/** Resolves when the engine has had no request in flight for `IDLE_MS`. */
async function waitUntilIdle() {
  let previousReplyTimeMs;
  do {
    previousReplyTimeMs = engineWorker?.lastReplyTimeMs;
    await new Promise((resolve) => setTimeout(resolve, IDLE_MS));
  } while (engineWorker?.pendingCount || engineWorker?.lastReplyTimeMs !== previousReplyTimeMs);
}

/** Resolves when a later release's service worker takes over, which can be before the application has started. */
const newRelease = new Promise((resolve) => {
  if (scriptUrl && navigator.serviceWorker?.controller) navigator.serviceWorker.oncontrollerchange = resolve;
});

/** A page that is served can be kept for use without a network. */
function keepOffline() {
  if (!scriptUrl || !navigator.serviceWorker) return;
  newRelease.then(() => dispatchEvent(new Event("newrelease")));
  // If the browser refuses, the page still works online.
  navigator.serviceWorker.register("sw.js").catch(() => {});
}

async function boot() {
  const root = /** @type {HTMLElement} */ (document.getElementById("app"));
  const replaceFirstScreen = showFirstScreen(root, waitUntilIdle);

  // The page renders while the engine, which is the larger module, is still on its way.
  const pageAssets = Promise.all([
    compileAsset("dryload_bg.wasm"),
    compileFirstChunks("dryload"),
    fetchAsset("descriptors.json").then((response) => response.text()),
  ]);
  let engine = compileEngine();
  const [module, chunks, descriptors] = await pageAssets;
  const shell = await wasm_bindgen({ module_or_path: module });
  const linkPageChunk = createLinker(shell, getAssetUrl("dryload"), (message) => {
    // No chunk can be fetched while the page closes. The handler that needs one may have had work to save.
    if (window.event?.type === "beforeunload") window.event.preventDefault();
    showMessage(message, "alert");
  });
  for (const chunk of chunks) await linkPageChunk(chunk);
  const spawnEngine = (isHelper = false) => {
    // A download that failed is retried for the next worker.
    engine = engine.catch(compileEngine);
    const worker = new ProgramWorker(engine);
    if (!isHelper) engineWorker = worker;
    return worker;
  };
  wasm_bindgen.start_page(root, descriptors, spawnEngine, () => new ProgramWorker(compileProgram("console")));
  await firstRequest.promise;
  await waitUntilIdle();
  replaceFirstScreen?.();

  async function linkCompleteChunks() {
    // The page's comes first, since a missing chunk of the page blocks the main thread.
    await linkPageChunk(await compileAsset("dryload.all.wasm"));
    const chunk = await compileAsset("worker.all.wasm");
    engine = engine.then((program) => ({ ...program, chunks: [chunk] }));
    engineWorker?.chunkPort.postMessage(chunk);
  }
  // After a failure, the other chunks still load on demand.
  if (IS_SPLIT && !startsComplete) await linkCompleteChunks().catch(() => {});
  performance.mark("complete");
  keepOffline();
}

boot().catch((/** @type {unknown} */ error) => {
  showMessage(`dryload could not start. Try reloading the page. (${error})`, "alert");
});
