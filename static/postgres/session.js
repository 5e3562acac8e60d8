// Executes the engine's `ServerScript` as psql would: ON_ERROR_STOP, ON_ERROR_ROLLBACK, AUTOCOMMIT, `-1` and `\gexec`.

import { concatBytes } from "./server.js";

/**
 * @typedef {{ start: number, end: number }} ByteRange
 *
 * @typedef {object} ServerRequest
 * @property {"send"} kind
 * @property {ByteRange} sql
 * @property {({ bytes: ByteRange } | { written_file: string })[]} inputs
 * @property {string | null} output
 * @property {boolean} begins_transaction
 * @property {boolean} uses_savepoint
 * @property {boolean} executes_result
 *
 * @typedef {object} ClientCommand
 * @property {string | null} file
 * @property {number} line
 * @property {boolean} is_option_argument
 * @property {boolean} stops_on_error
 * @property {ServerRequest | { kind: "connect", database: string | null } | { kind: "fail", message: string }} action
 *
 * @typedef {object} ClientSession
 * @property {number | null} step
 * @property {string | null} database
 * @property {boolean} is_single_transaction
 * @property {boolean} has_script
 * @property {ClientCommand[]} commands
 *
 * @typedef {import("./server.js").PostgresServer} PostgresServer
 */

const FAILED_COMMAND_EXIT_CODE = 1;
const STOPPED_EXIT_CODE = 3;
const SAVEPOINT = "SAVEPOINT pg_psql_temporary_savepoint";
const PROGRESS_INTERVAL_MS = 100;

export class JobRunner {
  /** @type {{ file: string | null, line: number, code: string, message: string }[]} */
  errors = [];
  /** @type {Map<string, number>} */
  errorCounts = new Map();
  /** @type {Map<string, Uint8Array>} */
  writtenFiles = new Map();
  startedCount = 0;
  lastReportTimeMs = -Infinity;

  /**
   * @param {ClientSession[]} sessions
   * @param {Uint8Array} bytes
   * @param {number} maxListedErrors
   * @param {(counts: number[]) => void} reportProgress Gets the number of the current command, and their total.
   */
  constructor(sessions, bytes, maxListedErrors, reportProgress) {
    this.sessions = sessions;
    this.commands = sessions.flatMap(({ commands }) => commands);
    this.bytes = bytes;
    this.maxListedErrors = maxListedErrors;
    this.reportProgress = reportProgress;
  }

  /** @param {ByteRange} range */
  getBytes({ start, end }) {
    return this.bytes.subarray(start, end);
  }

  /** The names that follow CREATE EXTENSION in any statement. */
  listExtensions() {
    const decoder = new TextDecoder();
    return this.commands.flatMap(({ action }) => {
      const sql = action.kind === "send" ? decoder.decode(this.getBytes(action.sql)) : "";
      const matches = sql.matchAll(/\bcreate\s+extension\s+(?:if\s+not\s+exists\s+)?"?([\w-]+)/gi);
      return Array.from(matches, ([, name]) => name.toLowerCase());
    });
  }

  /** Returns the protocol's `JobResult`. @param {PostgresServer} server */
  async runSessions(server) {
    const exitCodes = [];
    for (const session of this.sessions) {
      const exitCode = await this.runSession(server, session);
      if (session.step !== null) exitCodes.push(exitCode);
    }
    const rowCounts = server.listRowCounts();
    return { row_counts: rowCounts, error_counts: [...this.errorCounts], errors: this.errors, exit_codes: exitCodes };
  }

  /** Returns psql's exit code. @param {PostgresServer} server @param {ClientSession} session */
  async runSession(server, session) {
    await server.connect(session.database ?? undefined);
    if (session.is_single_transaction) server.queryRows("BEGIN");
    let exitCode = 0;
    for (const command of session.commands) {
      const hasSucceeded = await this.runCommand(server, command);
      exitCode = !hasSucceeded && command.is_option_argument ? FAILED_COMMAND_EXIT_CODE : 0;
      if (!hasSucceeded && command.stops_on_error) return exitCode || STOPPED_EXIT_CODE;
    }
    const lastCommand = session.commands.at(-1);
    if (session.is_single_transaction && lastCommand) {
      const { error } = server.sendQuery("COMMIT");
      if (error) this.recordError(lastCommand, error);
      if (error && lastCommand.stops_on_error) return STOPPED_EXIT_CODE;
    }
    return session.has_script ? 0 : exitCode;
  }

  /** Returns whether it succeeds. @param {PostgresServer} server @param {ClientCommand} command */
  async runCommand(server, command) {
    const { action } = command;
    this.startedCount++;
    const hasData = action.kind === "send" && action.inputs.length > 0;
    if (hasData || performance.now() - this.lastReportTimeMs > PROGRESS_INTERVAL_MS) {
      this.lastReportTimeMs = performance.now();
      this.reportProgress([this.startedCount, this.commands.length]);
    }
    if (action.kind === "connect") {
      await server.connect(action.database ?? server.database);
      return true;
    }
    if (action.kind === "fail") {
      this.recordError(command, { message: action.message });
      return false;
    }
    const inputs = action.inputs.map((input) =>
      "bytes" in input ? this.getBytes(input.bytes) : this.getWrittenFile(input.written_file),
    );
    const reply = this.sendRequest(server, command, action, this.getBytes(action.sql), inputs);
    if (action.output) this.writtenFiles.set(action.output, concatBytes(reply.output));
    let hasSucceeded = !reply.error;
    for (const sql of action.executes_result && hasSucceeded ? reply.rows.flat() : []) {
      if (sql === null || !this.sendRequest(server, command, action, sql, []).error) continue;
      hasSucceeded = false;
      if (command.stops_on_error) break;
    }
    return hasSucceeded;
  }

  /** @param {string} name */
  getWrittenFile(name) {
    const bytes = this.writtenFiles.get(name);
    if (!bytes) throw new Error(`The job reads ${name}, and stopped before it wrote that file.`);
    return bytes;
  }

  /**
   * Sends `sql` with the statements that psql adds around it.
   *
   * @param {PostgresServer} server
   * @param {ClientCommand} command
   * @param {ServerRequest} request
   * @param {Uint8Array | string} sql
   * @param {Uint8Array[]} inputs
   */
  sendRequest(server, command, request, sql, inputs) {
    if (request.begins_transaction && server.status === "I") server.queryRows("BEGIN");
    const hasSavepoint = request.uses_savepoint && server.status === "T";
    if (hasSavepoint) server.queryRows(SAVEPOINT);
    const reply = server.sendQuery(sql, inputs);
    if (reply.error) this.recordError(command, reply.error);
    if (hasSavepoint && reply.status === "E") server.sendQuery(`ROLLBACK TO ${SAVEPOINT}`);
    // These statements have removed the savepoint already, or made one that releasing it would remove.
    const keepsSavepoint = ["COMMIT", "SAVEPOINT", "RELEASE", "ROLLBACK"].includes(reply.tag ?? "");
    if (hasSavepoint && reply.status === "T" && !keepsSavepoint) server.sendQuery(`RELEASE ${SAVEPOINT}`);
    return reply;
  }

  /** @param {ClientCommand} command @param {{ code?: string, message: string, where?: string, routine?: string }} error */
  recordError({ file, line }, { code = "", message, where, routine }) {
    // That is PGlite's limit and not the job's fault, so the rest of the run would mislead.
    if (routine === "parse_extension_control_file") throw new Error(`In PGlite, ${message}.`);
    this.errorCounts.set(code, (this.errorCounts.get(code) ?? 0) + 1);
    const context = where?.split("\n").find((text) => text.startsWith("COPY "));
    if (this.errors.length < this.maxListedErrors) {
      this.errors.push({ file, line, code, message: context ? `${message} (${context})` : message });
    }
  }
}
