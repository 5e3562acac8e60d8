// The jobs that the workspace's tests and the README's screenshot open.

function formatLines(count: number, formatLine: (number: number) => string): string {
  return Array.from({ length: count }, (_, index) => `${formatLine(index + 1)}\n`).join("");
}

const LOOKUP_TABLES = ["regions", "currencies", "carriers", "channels", "warehouses", "tax_codes", "units", "brands"];

/** Twelve tables. Three codes in products.csv are too long, so its COPY fails, and so does that of its child table. */
export const SHOP_JOB: Record<string, string> = {
  "schema.sql": `CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, joined date);
CREATE TABLE products (id integer PRIMARY KEY, sku varchar(8) NOT NULL, price numeric(7, 2));
CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer REFERENCES customers, placed date);
CREATE TABLE reviews (id integer PRIMARY KEY, product_id integer REFERENCES products, stars smallint);
${LOOKUP_TABLES.map((name) => `CREATE TABLE ${name} (id integer PRIMARY KEY, name text NOT NULL);`).join("\n")}
`,
  "load.sql": ["customers", "products", "orders", "reviews", ...LOOKUP_TABLES]
    .map((name) => `\\copy ${name} FROM '/srv/landing/${name}.csv' WITH (FORMAT csv, HEADER)\n`)
    .join(""),
  "customers.csv": `id,name,joined\n${formatLines(400, (id) => `${id},Zebulon ${id},2025-03-${10 + (id % 19)}`)}`,
  "products.csv": `id,sku,price\n${formatLines(250, (id) => `${id},${id % 100 === 24 ? "ZEB-LEGACY-" : "ZEB-"}${id},9.50`)}`,
  "orders.csv": `id,customer_id,placed\n${formatLines(1200, (id) => `${id},${1 + (id % 400)},2026-01-15`)}`,
  "reviews.csv": `id,product_id,stars\n${formatLines(30, (id) => `${id},${id},${1 + (id % 5)}`)}`,
  ...Object.fromEntries(
    LOOKUP_TABLES.map((name) => [`${name}.csv`, `id,name\n${formatLines(5, (id) => `${id},Zebulon`)}`]),
  ),
  "notes.txt": "Ask the night shift before a rerun.\n",
};

/** A wrapper that needs the variable STAGE. One balance is not a number, and one key is repeated. */
export const FASTLOAD_JOB: Record<string, string> = {
  "run.sh": `#!/bin/sh
bteq < accounts.ddl
fastload <<EOF
.LOGON tdp/etl,hunter2;
SET RECORD VARTEXT "|";
DEFINE id (VARCHAR(10)), balance (VARCHAR(12)) FILE=/landing/accounts.txt;
BEGIN LOADING \${STAGE}.accounts ERRORFILES \${STAGE}.accounts_e1, \${STAGE}.accounts_e2;
INSERT INTO \${STAGE}.accounts VALUES (:id, :balance);
END LOADING;
.LOGOFF;
EOF
`,
  "accounts.ddl": `.LOGON tdp/etl,hunter2
CREATE MULTISET TABLE stg.accounts (id INTEGER NOT NULL, balance DECIMAL(9,2)) UNIQUE PRIMARY INDEX (id);
.QUIT
`,
  "accounts.txt": formatLines(100, (id) => `${id === 60 ? 59 : id}|${id === 7 ? "n/a" : `${id}.25`}`),
};

/** `tableCount` tables with a file each, of which every hundredth has a bad record. */
export function buildWideJob(tableCount: number): Record<string, string> {
  const files = Array.from({ length: tableCount }, (_, index) => [
    `t${index + 1}.csv`,
    `id,qty\n1,1\n2,${index % 100 === 99 ? "many" : 2}\n`,
  ]);
  return {
    "schema.sql": formatLines(tableCount, (id) => `CREATE TABLE t${id} (id integer PRIMARY KEY, qty integer);`),
    "load.sql": formatLines(tableCount, (id) => `\\copy t${id} FROM t${id}.csv CSV HEADER`),
    ...Object.fromEntries(files),
  };
}
