// A copy of dist/ that a test can replace with a later release.

import { cpSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";

export const NEXT_ASSET_DIRECTORY = "assets-1";

export class SiteCopy implements Disposable {
  /** Relative to the checkout, which the test server serves. */
  directory = mkdtempSync("target/site-");

  constructor() {
    cpSync("dist", this.directory, { recursive: true });
  }

  /** Renames the asset directory, so that the server no longer has any asset of the previous release. */
  publishNextRelease(): void {
    const assetDirectory = readFileSync(`${this.directory}/index.html`, "utf8").match(/assets-\d+/)?.[0] ?? "";
    renameSync(`${this.directory}/${assetDirectory}`, `${this.directory}/${NEXT_ASSET_DIRECTORY}`);
    for (const path of [`${this.directory}/index.html`, `${this.directory}/sw.js`]) {
      writeFileSync(path, readFileSync(path, "utf8").replaceAll(assetDirectory, NEXT_ASSET_DIRECTORY));
    }
  }

  removeFiles(): void {
    rmSync(this.directory, { recursive: true, force: true });
  }

  [Symbol.dispose](): void {
    this.removeFiles();
  }
}
