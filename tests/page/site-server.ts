// Serves dist/ with gzip, as a static host does, and records what it sends.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { gzipSync } from "node:zlib";

const MEDIA_TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export class SiteServer {
  url = "";
  /** The path and the compressed size of each response so far. */
  responses: { path: string; byteCount: number }[] = [];
  /** The paths of the requests that wait for `releaseRequests`. */
  heldPaths: string[] = [];
  /** A request whose path matches gets a 404. */
  missingPattern?: RegExp;
  #holdPattern?: RegExp;
  #release = Promise.withResolvers<void>();

  #server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", this.url).pathname.replace(/\/$/, "/index.html");
    if (this.#holdPattern?.test(path)) {
      this.heldPaths.push(path);
      await this.#release.promise;
    }
    if (this.missingPattern?.test(path)) return void response.writeHead(404).end();
    const body = gzipSync(readFileSync(`dist${path}`));
    this.responses.push({ path, byteCount: body.length });
    response.writeHead(200, { "Content-Type": MEDIA_TYPES[extname(path)], "Content-Encoding": "gzip" }).end(body);
  });

  async start(): Promise<void> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/`;
  }

  stop(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  holdRequests(pattern: RegExp): void {
    this.#holdPattern = pattern;
  }

  releaseRequests(): void {
    this.#release.resolve();
  }

  getByteCount(): number {
    return this.responses.reduce((sum, { byteCount }) => sum + byteCount, 0);
  }
}
