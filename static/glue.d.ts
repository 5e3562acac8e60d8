/** What wasm-bindgen's glue scripts define, as far as the scripts here use it. */
declare const wasm_bindgen: {
  (options: { module_or_path: WebAssembly.Module }): Promise<WebAssembly.Exports>;
  start_page(root: Element, descriptors: string, spawnEngine: () => Worker, spawnConsole: () => Worker): void;
  start_worker(): void;
  Database: new () => {
    load(sheets: Uint8Array): void;
    query(sql: string, maxRows: number): string;
    file(): Uint8Array<ArrayBuffer>;
    free(): void;
  };
};

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

/** What `scripts/assemble.js` puts above `boot.js`: whether the page and the engine are split into chunks. */
declare const IS_SPLIT: boolean;

/** For each split module, the chunks that most scenarios with each key of `listLoadKinds` need. */
declare const LIKELY_CHUNKS: Record<string, [string, number[]][]>;

/** What `scripts/assemble.js` puts above the service worker. */
declare const RELEASE: { directory: string; files: string[] };

/** What `scripts/bundle.js` defines for PGlite's worker: the extensions that it has copied. */
declare const EXTENSION_NAMES: string[];
