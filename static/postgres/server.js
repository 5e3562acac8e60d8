// A PGlite instance, driven through PostgreSQL's wire protocol as a client would drive a server.

import { messages, PGlite, protocol } from "@electric-sql/pglite";

const INITIAL_DATABASE = "postgres";
const COPY_CHUNK_BYTES = 1 << 20;
const CRASH_MESSAGE =
  "PGlite crashed. It ran out of memory, or lacks a feature, such as converting an encoding other than from LATIN1.";

/**
 * @typedef {object} Reply
 * @property {string} status The transaction status: `I` for idle, `T` for open and `E` for aborted.
 * @property {messages.DatabaseError} [error]
 * @property {string} [tag] That of the last statement.
 * @property {(string | null)[][]} rows
 * @property {Uint8Array[]} output The data of a COPY TO.
 */

/** @param {Uint8Array[]} parts */
export function concatBytes(parts) {
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const part of parts) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return bytes;
}

/** PGlite's serializer takes a query only as text, and a script's may be in any encoding. @param {Uint8Array} sql */
function serializeQuery(sql) {
  const header = Uint8Array.of("Q".charCodeAt(0), 0, 0, 0, 0);
  new DataView(header.buffer).setUint32(1, sql.length + 5);
  return [header, sql, Uint8Array.of(0)];
}

/** @param {Uint8Array} data */
function* serializeCopyData(data) {
  for (let offset = 0; offset < data.length; offset += COPY_CHUNK_BYTES) {
    yield protocol.serialize.copyData(data.slice(offset, offset + COPY_CHUNK_BYTES).buffer);
  }
  yield protocol.serialize.copyDone();
}

/** @param {string} name */
function quoteName(name) {
  return `"${name.replaceAll('"', '""')}"`;
}

export class PostgresServer {
  status = "I";
  database = INITIAL_DATABASE;
  /** @type {Map<string, [string, number][]>} The row counts of each database, as of its last session. */
  rowCounts = new Map();

  /** @param {PGlite} instance @param {Record<string, URL>} extensions */
  constructor(instance, extensions) {
    this.instance = instance;
    this.extensions = extensions;
  }

  /** @param {string[]} extensionNames Those to make available for CREATE EXTENSION, if PGlite has them. */
  static async start(extensionNames) {
    const names = extensionNames.filter((name) => EXTENSION_NAMES.includes(name));
    const extensions = Object.fromEntries(
      names.map((name) => [name, new URL(`postgres-${name}.tar.gz`, import.meta.url)]),
    );
    return new PostgresServer(await PGlite.create({ extensions }), extensions);
  }

  /**
   * Sends one simple query. PGlite is synchronous, so the data of each COPY FROM has to be sent with it.
   *
   * @param {Uint8Array | string} sql
   * @param {Uint8Array[]} inputs
   * @returns {Reply}
   */
  sendQuery(sql, inputs = []) {
    const query = serializeQuery(typeof sql === "string" ? new TextEncoder().encode(sql) : sql);
    // The server ignores COPY messages outside a COPY. The last one fails a COPY that has no input.
    const data = [...inputs.flatMap((input) => [...serializeCopyData(input)]), protocol.serialize.copyFail("no data")];
    /** @type {Reply} */
    const reply = { status: "", rows: [], output: [] };
    new protocol.Parser().parse(this.exchangeMessages(concatBytes([...query, ...data])), (message) => {
      if (message.name === "emptyQuery") reply.tag = "";
      else if (message instanceof messages.DatabaseError) reply.error ??= message;
      else if (message instanceof messages.DataRowMessage) reply.rows.push(message.fields);
      else if (message instanceof messages.CopyDataMessage) reply.output.push(message.chunk);
      else if (message instanceof messages.CommandCompleteMessage) reply.tag = message.text;
      else if (message instanceof messages.ReadyForQueryMessage) reply.status = message.status;
    });
    // PGlite swallows an exception in its module, and then sends no result.
    if (!reply.status || (!reply.error && reply.tag === undefined)) throw new Error(CRASH_MESSAGE);
    this.status = reply.status;
    return reply;
  }

  /** @param {Uint8Array} bytes */
  exchangeMessages(bytes) {
    try {
      return this.instance.execProtocolRawSync(bytes);
    } catch (cause) {
      throw new Error(CRASH_MESSAGE, { cause });
    }
  }

  /** Runs a statement of our own, which must succeed. @param {string} sql */
  queryRows(sql) {
    const { error, rows } = this.sendQuery(sql);
    if (error) throw new Error(`PGlite failed on ${sql}: ${error.message}`);
    return /** @type {string[][]} */ (rows);
  }

  /** PGlite has one connection for life, so this stands for its end. */
  resetSession() {
    if (this.status !== "I") this.queryRows("ROLLBACK");
    this.queryRows("SET SESSION AUTHORIZATION postgres");
    this.queryRows("DISCARD ALL");
  }

  /** Starts a new session in the database `name`, or in the initial one if there is none. @param {string} [name] */
  async connect(name) {
    this.resetSession();
    const database = this.listDatabases().find((other) => other === name) ?? INITIAL_DATABASE;
    if (database === this.database) return;
    this.countRows();
    const loadDataDir = await this.instance.dumpDataDir("none");
    await this.instance.close();
    this.instance = await PGlite.create({ loadDataDir, database, extensions: this.extensions });
    this.database = database;
  }

  /** Returns the committed rows of each table in all databases. */
  listRowCounts() {
    this.resetSession();
    this.countRows();
    return this.listDatabases().flatMap((name) => this.rowCounts.get(name) ?? []);
  }

  listDatabases() {
    return this.queryRows("SELECT datname FROM pg_catalog.pg_database").flat();
  }

  /** A partitioned table counts its partitions' rows, and a parent under INHERITS only its own. */
  countRows() {
    const tables = this.queryRows(`
      SELECT nspname, relname, relkind FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND nspname NOT IN ('pg_catalog', 'information_schema')`);
    const counts = tables.map(([schema, name, kind]) => {
      const sql = `SELECT count(*) FROM ${kind === "r" ? "ONLY" : ""} ${quoteName(schema)}.${quoteName(name)}`;
      const label = schema === "public" ? name : `${schema}.${name}`;
      return /** @type {[string, number]} */ ([label, Number(this.queryRows(sql)[0][0])]);
    });
    this.rowCounts.set(this.database, counts);
  }
}
