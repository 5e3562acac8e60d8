// Caches one complete release for offline use. `./dev dist` puts that release's directory and files above this.
//
// A release's files are in a directory named after their contents, so a page can only ever get its own.

const worker = /** @type {any} */ (self);
const cachePrefix = `dryload ${worker.registration.scope} `;

/** Its body is read at once, or it would hold on to one of the browser's few connections. @param {string} path */
async function fetchUncached(path) {
  // The page has just downloaded the largest assets, so revalidating them saves a second download.
  const response = await fetch(path, { cache: path === "./" ? "reload" : "no-cache" });
  return new Response(await response.blob(), { status: response.status });
}

async function cacheRelease() {
  const paths = ["./", ...RELEASE.files];
  const responses = await Promise.all(paths.map(fetchUncached));
  const isComplete = responses.every(({ ok }) => ok) && (await responses[0].clone().text()).includes(RELEASE.directory);
  if (!isComplete) throw new Error("The site is being replaced. A later visit will try again.");
  // Recreated, so that it is the last in `caches.keys()` even if it was released once before.
  await caches.delete(cachePrefix + RELEASE.directory);
  const cache = await caches.open(cachePrefix + RELEASE.directory);
  await Promise.all(paths.map((path, index) => cache.put(path, responses[index])));
  await worker.skipWaiting();
}

/** The release before this one stays, since a page of it may be open and still has its console to fetch. */
async function deleteOldReleases() {
  const names = (await caches.keys()).filter((name) => name.startsWith(cachePrefix));
  await Promise.all(names.slice(0, -2).map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** @param {Request} request */
async function handleRequest(request) {
  const isPage = [worker.registration.scope, `${worker.registration.scope}index.html`].includes(
    request.url.split(/[?#]/)[0],
  );
  const cachedResponse = isPage
    ? caches.match("./", { cacheName: cachePrefix + RELEASE.directory })
    : caches.match(request);
  return (await cachedResponse) ?? fetch(request);
}

worker.addEventListener("install", (/** @type {any} */ event) => event.waitUntil(cacheRelease()));
worker.addEventListener("activate", (/** @type {any} */ event) => event.waitUntil(deleteOldReleases()));
worker.addEventListener("fetch", (/** @type {any} */ event) => event.respondWith(handleRequest(event.request)));
