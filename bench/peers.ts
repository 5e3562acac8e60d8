// What an engineer would otherwise use for a dry run in a browser. None is timed for starting up.

import type { Browser, Page } from "@playwright/test";
import type { Workload } from "./workload.ts";

declare const Papa: typeof import("papaparse");
declare const initSqlJs: typeof import("sql.js");

export interface PeerResult {
  first: number;
  /** Another load of the records that it has already parsed. */
  reload?: number;
  rows: number;
}

type Peer = (page: Page, workload: Omit<Workload, "record">) => Promise<PeerResult>;

/** A prepared statement in one transaction. */
const sqlJs: Peer = (page, workload) =>
  page.evaluate(async ({ sqlite: setup, columns }) => {
    const sqlite = await initSqlJs({ locateFile: (name) => `../node_modules/sql.js/dist/${name}` });
    const insertRecords = (records: string[][]): number => {
      const database = new sqlite.Database();
      database.run(`${setup} BEGIN;`);
      const insert = database.prepare(`INSERT INTO t VALUES (${columns.map(() => "?")})`);
      for (const record of records) {
        try {
          insert.run(record);
        } catch {
          // A rejected record is simply left out.
        }
      }
      const rows = Number(database.exec("COMMIT; SELECT count(*) FROM t")[0].values[0][0]);
      database.close();
      return rows;
    };
    const start = performance.now();
    const text = (await document.querySelector("input")?.files?.[0].text()) ?? "";
    const records = Papa.parse<string[]>(text, { skipEmptyLines: true }).data.slice(1);
    const rows = insertRecords(records);
    const first = performance.now() - start;
    insertRecords(records);
    return { first, reload: performance.now() - start - first, rows };
  }, workload);

/** COPY into a table of text, and one set-based count. */
const pglite: Peer = (page, workload) =>
  page.evaluate(
    async ({ columns, count, module }) => {
      const database = await (await import(module)).PGlite.create();
      await database.exec(`SET work_mem = '512MB'; CREATE UNLOGGED TABLE f (${columns.map((name) => `${name} TEXT`)})`);
      const start = performance.now();
      await database.query("COPY f FROM '/dev/blob' (FORMAT csv, HEADER)", [], {
        blob: document.querySelector("input")?.files?.[0],
      });
      const { rows } = await database.query(
        count.replace(/\{(\S+) (\w+)\}/g, "(CASE WHEN pg_input_is_valid($2, '$1') THEN $2::$1 END)"),
      );
      return { first: performance.now() - start, rows: Number(rows[0].n) };
    },
    { ...workload, module: "pglite" },
  );

/** Completes a workload's `count` for the CSV file `path`. */
export function buildDuckDbQuery(count: string, path: string): string {
  return `WITH f AS (FROM read_csv('${path}', header = true, all_varchar = true)) ${count.replace(/\{(\S+) (\w+)\}/g, "TRY_CAST($2 AS $1)")}`;
}

/** One set-based count, straight from the file. */
const duckdb: Peer = (page, workload) =>
  page.evaluate(
    async ({ query, module }) => {
      const library = await import(module);
      const directory = new URL("node_modules/@duckdb/duckdb-wasm/dist/", location.href);
      const database = new library.AsyncDuckDB(
        new library.VoidLogger(),
        new Worker(`${directory}duckdb-browser-eh.worker.js`),
      );
      await database.instantiate(`${directory}duckdb-eh.wasm`);
      const connection = await database.connect();
      const start = performance.now();
      await database.registerFileHandle(
        "f.csv",
        document.querySelector("input")?.files?.[0],
        library.DuckDBDataProtocol.BROWSER_FILEREADER,
        true,
      );
      const table = await connection.query(query);
      return { first: performance.now() - start, rows: Number(table.get(0).n) };
    },
    { query: buildDuckDbQuery(workload.count, "f.csv"), module: "duckdb" },
  );

const PEERS = { sqlJs, pglite, duckdb };

export async function measurePeer(
  browser: Browser,
  name: keyof typeof PEERS,
  { record, ...workload }: Workload,
  file: string,
): Promise<PeerResult> {
  const page = await browser.newPage();
  await page.goto("../bench/peer.html");
  await page.getByLabel("File").setInputFiles(file);
  const result = await PEERS[name](page, workload);
  await page.close();
  return result;
}
