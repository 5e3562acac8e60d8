// The SQL console's worker. It follows the glue of the console's module, and speaks as the engine's worker does.

wasm_bindgen.start_worker = () => {
  let database = new wasm_bindgen.Database();
  /** @param {{ fresh: boolean, sql?: string, max_rows: number }} request @param {Blob} sheets */
  const answer = ({ fresh, sql, max_rows }, sheets) => {
    if (fresh) {
      database.free();
      database = new wasm_bindgen.Database();
    }
    database.load(new Uint8Array(new FileReaderSync().readAsArrayBuffer(sheets)));
    return sql === undefined ? new Blob([database.file()]) : JSON.parse(database.query(sql, max_rows));
  };
  addEventListener("message", ({ data: [lane, request, [sheets]] }) => {
    try {
      postMessage([lane, answer(request, sheets)]);
    } catch (error) {
      // The console's own errors are strings. Anything else is a crash, which the page must hear of.
      if (typeof error !== "string") throw error;
      postMessage([lane, error]);
    }
  });
};
