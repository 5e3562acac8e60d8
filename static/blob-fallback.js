// Part of the single file only. On a file: URL, WebKit lets no worker read a blob, though the page can read any.
//
// There, the page sends each blob's bytes with it, and the worker's blobs read those. Files are then held in memory whole.

/** Runs in each worker, before its program. Does nothing if the worker can read blobs. */
// biome-ignore lint/correctness/noUnusedVariables: boot.js puts it in each worker.
function emulateBlobReading() {
  const scope = /** @type {any} */ (self);
  try {
    new scope.FileReaderSync().readAsText(new Blob(["probe"]));
    return;
  } catch {}
  /** @type {WeakMap<Blob, Uint8Array>} */
  const contents = new WeakMap();
  /** @param {any} part A part of a blob. @returns {Uint8Array} */
  const getBytes = (part) => {
    if (part instanceof Blob) return /** @type {Uint8Array} */ (contents.get(part));
    if (ArrayBuffer.isView(part)) return new Uint8Array(part.buffer, part.byteOffset, part.byteLength);
    return typeof part === "string" ? new TextEncoder().encode(part) : new Uint8Array(part);
  };
  /** @type {ProxyHandler<any>} */
  const handler = {
    construct(target, parameters) {
      const blob = new target(...parameters);
      const bytes = new Uint8Array(blob.size);
      let offset = 0;
      for (const part of Array.from(parameters[0] ?? [], getBytes)) {
        bytes.set(part, offset);
        offset += part.length;
      }
      contents.set(blob, bytes);
      return blob;
    },
  };
  scope.Blob = new Proxy(Blob, handler);
  scope.File = new Proxy(File, handler);
  scope.Blob.prototype.slice = function (/** @type {number} */ start, /** @type {number} */ end) {
    return new Blob([getBytes(this).slice(start, end)]);
  };
  scope.Blob.prototype.arrayBuffer = async function () {
    return getBytes(this).slice().buffer;
  };
  scope.FileReaderSync.prototype.readAsArrayBuffer = (/** @type {Blob} */ blob) => getBytes(blob).slice().buffer;
  addEventListener("message", ({ data }) => {
    for (const [index, buffer] of data[3]?.entries() ?? []) contents.set(data[2][index], new Uint8Array(buffer));
  });
}

/** Resolves to whether a worker can read blobs. @returns {Promise<boolean>} */
async function probeBlobReading() {
  if (location.protocol !== "file:") return true;
  const source = 'new Blob(["probe"]).text().then(() => postMessage(true), () => postMessage(false))';
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  const { data } = await new Promise((resolve) => (worker.onmessage = resolve));
  worker.terminate();
  return data;
}

const canWorkerReadBlobs = probeBlobReading();

/**
 * Appends the bytes of the blobs in `request`, if the worker needs them.
 *
 * @param {[string, unknown, Blob[]]} request
 */
// biome-ignore lint/correctness/noUnusedVariables: boot.js calls it.
async function attachBlobBytes(request) {
  if (await canWorkerReadBlobs) return request;
  return [...request, await Promise.all(request[2].map((blob) => blob.arrayBuffer()))];
}
