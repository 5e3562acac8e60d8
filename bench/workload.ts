// The files that dryload and its peers load, and their tables in each dialect.

import { mkdirSync, writeFileSync } from "node:fs";

type RandomInteger = (limit: number) => number;

export interface Workload {
  name: string;
  columns: string[];
  teradata: string;
  sqlite: string;
  /** Keys of the source, other than its file. */
  sourceKeys?: string;
  /** By default a line feed. */
  lineEnd?: string;
  /**
   * Over the file as text in `f`: the number of rows that a load would store, checking every column and key.
   * `{TYPE x}` is x cast to that type, or else NULL.
   */
  count: string;
  record: (id: number, randomInteger: RandomInteger) => (string | number)[];
}

const CUSTOMER_COUNT = 1_000;
const ITEMS = ["bolt", "nut", "cog", "washer", "rivet", "spring", "hinge", "clamp"];
const SENSOR_COUNT = 250;
const SITES = ["Zürich, Halle 3", "Łódź", "東京 第二工場", "São Paulo, doca 12", "Leeds"];
const NAMES = ["Ann O'Neil", "José García", "Müller, Hans", "李 明", "Priya Nair", "Søren Holm", "Tom Hill"];
const REMARKS = ["", "", "left at the door", 'asked for "fragile" tape', "gate 4, then left", "livré à l'accueil"];
const CUSTOMER_ROWS = Array.from(
  { length: CUSTOMER_COUNT },
  (_, index) => `INSERT INTO customers VALUES (${index + 1});`,
).join("\n");
const WIDE_COLUMNS = Array.from({ length: 23 }, (_, index) => ({ name: `c${index}`, isText: index % 2 === 0 }));

const generateTwoDigits = (randomInteger: RandomInteger, limit: number): string =>
  String(1 + randomInteger(limit)).padStart(2, "0");
const quoteField = (text: string): string => (/[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
const formatTime = (seconds: number): string =>
  new Date(Date.UTC(2026, 0, 1) + seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
const hashId = (id: number): string => String(Math.imul(id, 2654435761) >>> 0).padStart(10, "0");

/** Seven columns. Ids rise, references are in no order, and one record in `defectInterval` is bad in one of four ways. */
function buildOrdersWorkload(name: string, defectInterval: number): Workload {
  return {
    name,
    columns: ["id", "ref", "customer", "item", "qty", "price", "shipped"],
    teradata: `CREATE TABLE customers (id INTEGER NOT NULL PRIMARY KEY);
${CUSTOMER_ROWS}
CREATE SET TABLE t (
  id INTEGER NOT NULL, ref VARCHAR(16) NOT NULL UNIQUE, customer INTEGER REFERENCES customers (id),
  item VARCHAR(20), qty INTEGER CHECK (qty > 0), price DECIMAL(9,2), shipped DATE
) UNIQUE PRIMARY INDEX (id);`,
    sqlite: `PRAGMA foreign_keys = ON;
CREATE TABLE customers (id INTEGER PRIMARY KEY);
${CUSTOMER_ROWS}
CREATE TABLE t (
  id INTEGER PRIMARY KEY, ref TEXT NOT NULL UNIQUE, customer INTEGER REFERENCES customers (id),
  item TEXT, qty INTEGER CHECK (qty > 0), price REAL, shipped TEXT
) STRICT;`,
    count: `SELECT least(count(DISTINCT {int id}), count(DISTINCT upper(ref))) AS n FROM f
      WHERE length(ref) <= 16 AND {int customer} BETWEEN 1 AND ${CUSTOMER_COUNT} AND length(item) <= 20 AND {int qty} > 0
        AND {decimal(9,2) price} IS NOT NULL AND {date shipped} IS NOT NULL`,
    record: (id, randomInteger) => {
      const price = `${randomInteger(500)}.${generateTwoDigits(randomInteger, 99)}`;
      const day = `2026-${generateTwoDigits(randomInteger, 12)}-${generateTwoDigits(randomInteger, 28)}`;
      const fields = [
        id,
        `ORD-${hashId(id)}`,
        1 + randomInteger(CUSTOMER_COUNT),
        ITEMS[randomInteger(8)],
        1 + randomInteger(99),
        price,
        day,
      ];
      const defect = [
        [0, 1],
        [2, CUSTOMER_COUNT + 1],
        [4, 0],
        [4, "12x"],
      ][randomInteger(4 * defectInterval)];
      if (defect) fields[Number(defect[0])] = defect[1];
      return fields;
    },
  };
}

export const WORKLOADS: Workload[] = [
  buildOrdersWorkload("orders", 100),
  {
    name: "wide",
    columns: ["id", ...WIDE_COLUMNS.map(({ name }) => name)],
    teradata: `CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, ${WIDE_COLUMNS.map(({ name, isText }) => `${name} ${isText ? "VARCHAR(9)" : "INTEGER"}`)});`,
    sqlite: `CREATE TABLE t (id INTEGER PRIMARY KEY, ${WIDE_COLUMNS.map(({ name, isText }) => `${name} ${isText ? "TEXT" : "INTEGER"}`)}) STRICT;`,
    count: `SELECT count(DISTINCT {int id}) AS n FROM f WHERE ${WIDE_COLUMNS.map(({ name, isText }) => (isText ? `length(${name}) <= 9` : `{int ${name}} IS NOT NULL`)).join(" AND ")}`,
    record: (id, randomInteger) => [
      id,
      ...WIDE_COLUMNS.map(({ isText }) =>
        isText ? ITEMS[randomInteger(8)] : randomInteger(1100) === 0 ? "x" : randomInteger(999),
      ),
    ],
  },
  {
    name: "text keys",
    columns: ["path", "visitor"],
    teradata: "CREATE SET TABLE t (path VARCHAR(90), visitor VARCHAR(40)) PRIMARY INDEX (path);",
    sqlite: "CREATE TABLE t (path TEXT COLLATE NOCASE, visitor TEXT COLLATE NOCASE, UNIQUE (path, visitor)) STRICT;",
    count: `SELECT count(*) AS n FROM (
      SELECT DISTINCT upper(path) AS a, upper(visitor) AS b FROM f WHERE length(path) <= 90 AND length(visitor) <= 40
    ) AS d`,
    record: (id, randomInteger) => {
      const keyId = randomInteger(100) === 0 ? 1 + randomInteger(id) : id;
      return [
        `/catalogue/hardware/${ITEMS[keyId % 8]}/products/item-${hashId(keyId)}/details`,
        `visitor-${hashId(keyId % 50_000)}`,
      ];
    },
  },
  buildOrdersWorkload("half bad", 2),
  {
    name: "readings",
    columns: ["sensor", "taken", "site", "reading"],
    sourceKeys: "clean = true",
    teradata: `CREATE TABLE t (
  sensor INTEGER NOT NULL, taken TIMESTAMP(0) NOT NULL, site VARCHAR(30) CHARACTER SET UNICODE,
  reading DECIMAL(6,2) CHECK (reading >= 0), PRIMARY KEY (sensor, taken)
);`,
    sqlite:
      "CREATE TABLE t (sensor INTEGER, taken TEXT, site TEXT, reading REAL CHECK (reading >= 0), PRIMARY KEY (sensor, taken)) STRICT;",
    count: `SELECT count(*) AS n FROM (
      SELECT DISTINCT {int sensor} AS a, {timestamp taken} AS b FROM f WHERE length(site) <= 30 AND {decimal(6,2) reading} >= 0
    ) AS d WHERE a IS NOT NULL AND b IS NOT NULL`,
    record: (id, randomInteger) => {
      const sign = randomInteger(200) === 0 ? "-" : "";
      return [
        randomInteger(200) === 0 ? 0 : id % SENSOR_COUNT,
        formatTime(Math.floor(id / SENSOR_COUNT) * 60),
        `"${SITES[randomInteger(SITES.length)]}"`,
        `${sign}${randomInteger(1000)}.${generateTwoDigits(randomInteger, 99)}`,
      ];
    },
  },
  {
    name: "parcels",
    columns: ["depot", "tracking", "recipient", "weight", "scanned", "remark"],
    sourceKeys: "clean = true",
    teradata: `CREATE TABLE t (
  depot CHAR(3) NOT NULL, tracking BIGINT NOT NULL, recipient VARCHAR(40) CHARACTER SET UNICODE NOT NULL,
  weight DECIMAL(7,3) CHECK (weight BETWEEN 0.001 AND 500), scanned TIMESTAMP(0), remark VARCHAR(60) CHARACTER SET UNICODE,
  PRIMARY KEY (depot, tracking)
);`,
    sqlite: `CREATE TABLE t (
  depot TEXT, tracking INTEGER, recipient TEXT NOT NULL, weight REAL CHECK (weight BETWEEN 0.001 AND 500), scanned TEXT, remark TEXT,
  PRIMARY KEY (depot, tracking)
) STRICT;`,
    count: `SELECT count(*) AS n FROM (
      SELECT DISTINCT upper(depot) AS a, {bigint tracking} AS b FROM f WHERE length(depot) <= 3 AND length(recipient) <= 40
        AND {decimal(7,3) weight} BETWEEN 0.001 AND 500 AND {timestamp scanned} IS NOT NULL AND coalesce(length(remark), 0) <= 60
    ) AS d WHERE b IS NOT NULL`,
    record: (id, randomInteger) => {
      const keyId = randomInteger(150) === 0 ? 1 + randomInteger(id) : id;
      return [
        ["HAM", "LYS", "OPO", "WAW"][keyId % 4],
        `71${hashId(keyId)}`,
        quoteField(NAMES[randomInteger(NAMES.length)]),
        (randomInteger(502_000) / 1000).toFixed(3),
        formatTime(randomInteger(30_000_000)),
        quoteField(REMARKS[randomInteger(REMARKS.length)]),
      ];
    },
  },
  {
    name: "invoices",
    columns: ["id", "issued", "currency", "net", "tax", "reference"],
    sourceKeys: "clean = true",
    lineEnd: "\r\n",
    teradata: `CREATE TABLE t (
  id CHAR(36) NOT NULL PRIMARY KEY, issued DATE NOT NULL, currency CHAR(3) CHECK (currency IN ('EUR', 'GBP', 'USD')),
  net DECIMAL(12,2), tax DECIMAL(12,2), reference VARCHAR(20)
);`,
    sqlite: `CREATE TABLE t (
  id TEXT PRIMARY KEY, issued TEXT NOT NULL, currency TEXT CHECK (currency IN ('EUR', 'GBP', 'USD')), net REAL, tax REAL, reference TEXT
) STRICT;`,
    count: `SELECT count(DISTINCT upper(id)) AS n FROM f WHERE length(id) <= 36 AND {date issued} IS NOT NULL
      AND upper(currency) IN ('EUR', 'GBP', 'USD') AND {decimal(12,2) net} IS NOT NULL AND {decimal(12,2) tax} IS NOT NULL
      AND coalesce(length(reference), 0) <= 20`,
    record: (id, randomInteger) => {
      const keyId = randomInteger(400) === 0 ? 1 + randomInteger(id) : id;
      const hex = [1, 3, 5, 7]
        .map((factor) =>
          Number(hashId(keyId * factor))
            .toString(16)
            .padStart(8, "0"),
        )
        .join("");
      const cents = randomInteger(9_000_000) - 200_000;
      const fields = [
        hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
        formatTime(randomInteger(60_000_000)).slice(0, 10),
        randomInteger(100) === 0 ? "CHF" : ["EUR", "GBP", "USD"][randomInteger(3)],
        (cents / 100).toFixed(2),
        (cents / 500).toFixed(2),
        randomInteger(3) === 0 ? "" : `PO ${randomInteger(1_000_000)}`,
      ];
      return fields.map((field) => `"${field}"`);
    },
  },
  {
    name: "order lines",
    columns: ["order_id", "line_number", "customer", "sku", "qty", "note"],
    teradata: `CREATE TABLE customers (id INTEGER NOT NULL PRIMARY KEY);
${CUSTOMER_ROWS}
CREATE TABLE t (
  order_id BIGINT NOT NULL, line_number SMALLINT NOT NULL, customer INTEGER REFERENCES customers (id), sku VARCHAR(12) NOT NULL,
  qty INTEGER, note VARCHAR(30), PRIMARY KEY (order_id, line_number)
);`,
    sqlite: `PRAGMA foreign_keys = ON;
CREATE TABLE customers (id INTEGER PRIMARY KEY);
${CUSTOMER_ROWS}
CREATE TABLE t (
  order_id INTEGER, line_number INTEGER, customer INTEGER REFERENCES customers (id), sku TEXT NOT NULL, qty INTEGER, note TEXT,
  PRIMARY KEY (order_id, line_number)
) STRICT;`,
    count: `SELECT count(*) AS n FROM (
      SELECT DISTINCT {bigint order_id} AS a, {smallint line_number} AS b FROM f WHERE {int customer} BETWEEN 1 AND ${CUSTOMER_COUNT}
        AND length(sku) <= 12 AND {int qty} IS NOT NULL AND coalesce(length(note), 0) <= 30
    ) AS d WHERE a IS NOT NULL AND b IS NOT NULL`,
    record: (id, randomInteger) => [
      7_000_000_000 + Math.floor(id / 5),
      1 + (id % 5),
      1 + randomInteger(CUSTOMER_COUNT + 20),
      `${ITEMS[randomInteger(8)]}-${randomInteger(9_000)}`,
      randomInteger(12) === 0 ? `${randomInteger(50_000)} pcs` : 1 + randomInteger(400),
      randomInteger(5) === 0 ? `back order until week ${1 + randomInteger(52)}` : "",
    ],
  },
  {
    name: "members",
    columns: ["id", "login", "full_name", "latitude", "longitude", "joined"],
    sourceKeys: "clean = true",
    teradata: `CREATE TABLE t (
  id BIGINT NOT NULL PRIMARY KEY, login VARCHAR(40) CHARACTER SET UNICODE CASESPECIFIC NOT NULL UNIQUE,
  full_name VARCHAR(40) CHARACTER SET UNICODE, latitude FLOAT, longitude FLOAT, joined TIMESTAMP(3)
);`,
    sqlite:
      "CREATE TABLE t (id INTEGER PRIMARY KEY, login TEXT NOT NULL UNIQUE, full_name TEXT, latitude REAL, longitude REAL, joined TEXT) STRICT;",
    count: `SELECT least(count(DISTINCT {bigint id}), count(DISTINCT login)) AS n FROM f WHERE length(login) <= 40
      AND length(full_name) <= 40 AND {float8 latitude} IS NOT NULL AND {float8 longitude} IS NOT NULL AND {timestamp joined} IS NOT NULL`,
    record: (id, randomInteger) => [
      `9${hashId(id)}`,
      `${["zoë", "ann", "jörg", "li", "émile"][id % 5]}.${hashId(randomInteger(300) === 0 ? id - 5 : id)}@example.org`,
      quoteField(NAMES[randomInteger(NAMES.length)]),
      (randomInteger(180_000_000) / 1e6 - 90).toFixed(6),
      (randomInteger(360_000_000) / 1e6 - 180).toFixed(6),
      `${formatTime(randomInteger(30_000_000))}.${String(randomInteger(1000)).padStart(3, "0")}`,
    ],
  },
  {
    name: "postings",
    columns: ["entry", "customer", "booked", "amount"],
    teradata: `CREATE TABLE customers (id INTEGER NOT NULL PRIMARY KEY);
${CUSTOMER_ROWS}
CREATE TABLE t (
  entry BIGINT NOT NULL PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers (id), booked DATE NOT NULL,
  amount DECIMAL(11,2) CHECK (amount <> 0)
);`,
    sqlite: `PRAGMA foreign_keys = ON;
CREATE TABLE customers (id INTEGER PRIMARY KEY);
${CUSTOMER_ROWS}
CREATE TABLE t (
  entry INTEGER NOT NULL UNIQUE, customer INTEGER NOT NULL REFERENCES customers (id), booked TEXT NOT NULL, amount REAL CHECK (amount <> 0)
) STRICT;`,
    count: `SELECT count(DISTINCT {bigint entry}) AS n FROM f WHERE {int customer} BETWEEN 1 AND ${CUSTOMER_COUNT}
      AND {date booked} IS NOT NULL AND {decimal(11,2) amount} <> 0`,
    record: (id, randomInteger) => [
      // The last 1,000 of every 50,000 records repeat the 1,000 before them.
      202_600_000_000 + 3 * (id % 50_000 < 49_000 ? id : id - 1_000),
      1 + randomInteger(CUSTOMER_COUNT + 3),
      formatTime(id * 30).slice(0, 10),
      randomInteger(500) === 0 ? "0.00" : ((randomInteger(2_000_000) - 1_000_000) / 100).toFixed(2),
    ],
  },
  {
    name: "page views",
    columns: ["visit", "hit", "viewed", "url", "agent", "duration_ms"],
    sourceKeys: "clean = true",
    teradata: `CREATE TABLE t (
  visit CHAR(12) NOT NULL, hit SMALLINT NOT NULL, viewed TIMESTAMP(0) NOT NULL, url VARCHAR(60) CHARACTER SET UNICODE NOT NULL,
  agent VARCHAR(60), duration_ms INTEGER, PRIMARY KEY (visit, hit)
);`,
    sqlite: `CREATE TABLE t (
  visit TEXT, hit INTEGER, viewed TEXT NOT NULL, url TEXT NOT NULL, agent TEXT, duration_ms INTEGER, PRIMARY KEY (visit, hit)
) STRICT;`,
    count: `SELECT count(*) AS n FROM (
      SELECT DISTINCT upper(visit) AS a, {smallint hit} AS b FROM f WHERE length(visit) <= 12 AND {timestamp viewed} IS NOT NULL
        AND length(url) <= 60 AND length(agent) <= 60 AND {int duration_ms} IS NOT NULL
    ) AS d WHERE b IS NOT NULL`,
    record: (id, randomInteger) => [
      `v-${hashId(Math.floor(id / 400) * 50 + (id % 50))}`,
      randomInteger(100) === 0 ? 0 : Math.floor(id / 50) % 8,
      formatTime(id * 2 + randomInteger(5)),
      `/${["shop", "boutique/été", "hilfe/größen"][randomInteger(3)]}/${ITEMS[randomInteger(8)]}?page=${randomInteger(40)}`,
      quoteField(["Mozilla/5.0 (KHTML, like Gecko) Chrome/156.0", "curl/8.19.0", "Firefox/150.0"][randomInteger(3)]),
      randomInteger(150) === 0 ? "n/a" : randomInteger(90_000),
    ],
  },
];

export function writeDataFile(workload: Workload, recordCount: number): string {
  let state = 1;
  const randomInteger = (limit: number): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const lines = Array.from({ length: recordCount }, (_, index) => workload.record(index + 1, randomInteger).join(","));
  const path = `target/bench/${workload.name.replace(" ", "-")}-${recordCount}/data.csv`;
  mkdirSync(path.replace("/data.csv", ""), { recursive: true });
  writeFileSync(path, [workload.columns, ...lines, ""].join(workload.lineEnd ?? "\n"));
  return path;
}

export function buildScenario(
  workload: Workload,
  step = 'tool = "bteq"\nsource = "data"\ntable = "t"\npack = 500\nstatement_independence = true',
): string {
  return `format = 1\nsetup = '''${workload.teradata}'''\n[source.data]\nfile = "data.csv"\n${workload.sourceKeys ?? ""}\n[[step]]\n${step}\n`;
}
