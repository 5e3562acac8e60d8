// The worker that runs a job in PGlite. It gets one job, reports progress and a result, and is then terminated.
//
// Its message is `[attachment, scriptByteCount, maxListedErrors]`, as `ConfirmationPlan` describes. It answers with
// the variants of `WorkerMessage` in `src/confirmation/worker.rs`.

import { PostgresServer } from "./server.js";
import { JobRunner } from "./session.js";

addEventListener("message", async ({ data: [attachment, scriptByteCount, maxListedErrors] }) => {
  try {
    /** @type {{ sessions: import("./session.js").ClientSession[] }} */
    const { sessions } = JSON.parse(await attachment.slice(0, scriptByteCount).text());
    const bytes = new Uint8Array(await attachment.slice(scriptByteCount).arrayBuffer());
    const reportProgress = (/** @type {number[]} */ counts) => postMessage({ Progress: counts });
    const runner = new JobRunner(sessions, bytes, maxListedErrors, reportProgress);
    const server = await PostgresServer.start(runner.listExtensions());
    const version = server.queryRows("SHOW server_version")[0][0];
    postMessage({ Completed: [version, await runner.runSessions(server)] });
  } catch (error) {
    postMessage({ Failed: error instanceof Error ? error.message : String(error) });
  }
});

// PGlite does not await all of its downloads, so a failed one would otherwise leave it waiting.
addEventListener("unhandledrejection", ({ reason }) => postMessage({ Failed: `PGlite could not start. ${reason}` }));
