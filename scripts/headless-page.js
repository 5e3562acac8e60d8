// Runs the built page and its engine in Node, with jsdom for the DOM, so that the build needs no browser.
//
// Time is virtual and random numbers are constant, so that the same modules always give the same DOM and coverage.

import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

/** Far more than a first result takes. It stops a page that never becomes idle. */
const MAX_TASK_COUNT = 10_000;
/** A timer with a longer delay is a timeout for a failure, and never fires. */
const MAX_DELAY_MS = 1_000;
/** The channels of the requests that a first result waits for. */
const RESULT_CHANNELS = ["syntax", "run"];

/** @typedef {{ createApi: Function, module: WebAssembly.Module }} Program */

/** @param {string} name @param {string} modulePath @returns {Program} */
export function loadProgram(name, modulePath = `dist/assets/${name}_bg.wasm`) {
  const glue = readFileSync(`dist/assets/${name}.js`, "utf8");
  return {
    // The glue script's globals are the properties of `scope`, and then Node's.
    createApi: new Function("scope", `with (scope) { const globalThis = scope; ${glue}; return wasm_bindgen; }`),
    module: new WebAssembly.Module(readFileSync(modulePath)),
  };
}

/** @param {Program} program @param {object} scope */
function instantiateProgram({ createApi, module }, scope) {
  const api = createApi(scope);
  return { api, exports: api.initSync({ module }) };
}

/** Timers and messages, in the order of their virtual time. */
class TaskQueue {
  timeMs = 0;
  nextId = 1;
  /** @type {Map<number, { callback: () => void, timeMs: number }>} */
  tasks = new Map();

  setTimeout = (/** @type {() => void} */ callback, delayMs = 0) => {
    if (delayMs <= MAX_DELAY_MS) this.tasks.set(this.nextId, { callback, timeMs: this.timeMs + delayMs });
    return this.nextId++;
  };

  clearTimeout = (/** @type {number} */ id) => void this.tasks.delete(id);

  async runUntilEmpty() {
    for (let taskCount = 0; taskCount < MAX_TASK_COUNT; taskCount++) {
      // Runs all microtasks.
      await new Promise(setImmediate);
      const [next] = [...this.tasks].sort(([, left], [, right]) => left.timeMs - right.timeMs);
      if (!next) return;
      const [id, { callback, timeMs }] = next;
      this.tasks.delete(id);
      this.timeMs = timeMs;
      callback();
    }
    throw new Error(`The page is still busy after ${MAX_TASK_COUNT} tasks.`);
  }
}

/**
 * Opens the page at the URL fragment `fragment`, and runs it until it is idle.
 *
 * @param {Program} page
 * @param {Program} engine
 * @param {string} fragment
 * @param {(pageExports: any, engineExports: any) => void} onResult Called before the requests for the log and the findings.
 */
export async function runPage(page, engine, fragment, onResult = () => {}) {
  const queue = new TaskQueue();
  let callCount = 0;
  const globals = {
    setTimeout: queue.setTimeout,
    clearTimeout: queue.clearTimeout,
    // The clock advances, since Yew yields to the browser after 16 ms and so runs further code.
    Date: { now: () => queue.timeMs + callCount++ },
    Math: Object.create(Math, { random: { value: () => 0.5 } }),
    queueMicrotask,
  };

  const worker = new EventTarget();
  const workerScope = new EventTarget();
  /** @param {EventTarget} receiver */
  const createSender = (receiver) => (/** @type {unknown} */ message) => {
    const event = new MessageEvent("message", { data: structuredClone(message) });
    queue.setTimeout(() => receiver.dispatchEvent(event));
  };
  const sendRequest = createSender(workerScope);
  /** @type {unknown[] | null} */
  let laterRequests = [];
  Object.assign(worker, {
    postMessage: (/** @type {unknown} */ message) =>
      laterRequests && Array.isArray(message) && !RESULT_CHANNELS.includes(message[0])
        ? laterRequests.push(message)
        : sendRequest(message),
  });
  Object.assign(workerScope, globals, {
    self: workerScope,
    postMessage: createSender(worker),
    loadModule: async (/** @type {string} */ name) => instantiateProgram(loadProgram(name), workerScope).api,
  });
  const engineInstance = instantiateProgram(engine, workerScope);
  engineInstance.api.start_worker();

  const { window } = new JSDOM('<!doctype html><div id="app"></div>', { url: `https://dryload.invalid/${fragment}` });
  // jsdom has neither layout nor navigation timing.
  Object.assign(window, globals, { scrollTo() {} });
  Object.assign(window.Element.prototype, { scrollIntoView() {}, scrollBy() {} });
  Object.assign(window.performance, { getEntriesByType: () => [] });
  const root = /** @type {HTMLElement} */ (window.document.getElementById("app"));
  const pageInstance = instantiateProgram(page, window);
  const spawnWorker = () => worker;
  pageInstance.api.start_page(root, readFileSync("dist/assets/descriptors.json", "utf8"), spawnWorker, spawnWorker);
  await queue.runUntilEmpty();
  // A browser refuses a synchronous request in these handlers, so their code has to be part of the first download.
  for (const type of ["beforeunload", "pagehide"]) window.dispatchEvent(new window.Event(type));
  onResult(pageInstance.exports, engineInstance.exports);
  laterRequests.forEach(sendRequest);
  laterRequests = null;
  await queue.runUntilEmpty();
  if (root.querySelector("main")?.getAttribute("aria-busy") !== "false") {
    throw new Error(`The page has no result for the fragment "${fragment}".`);
  }
  /** Does what a browser does when the page scrolls a list to a step or a record. */
  const scrollLists = async () => {
    for (const list of root.querySelectorAll(".list")) {
      list.scrollTop = 1_000;
      list.dispatchEvent(new window.Event("scroll"));
    }
    await queue.runUntilEmpty();
  };
  return { root, scrollLists, pageExports: pageInstance.exports, engineExports: engineInstance.exports };
}
