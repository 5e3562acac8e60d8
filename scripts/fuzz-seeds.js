// Writes starting inputs for each parser, taken from the scenarios in the repository, into the directory in `argv[2]`.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { deflateSync } from "node:zlib";

const directories = ["scenario/scenarios", "scenario/lessons", "engine/tests/cases"].map((name) => `crates/${name}`);
const scenarios = directories.flatMap((directory) =>
  readdirSync(directory).map((name) => readFileSync(`${directory}/${name}`, "utf8")),
);

/** The values of a key, with the names that the fuzzer's own scenario uses. @param {string} key */
const extractValues = (key) =>
  scenarios
    .flatMap((text) => [...text.matchAll(new RegExp(`^${key} = (?:'''(.*?)'''|"(.*?)"$)`, "gms"))])
    .map((match) => (match[1] ?? match[2]).replaceAll("orders", "t").replace(/FILE ?= ?[^\s,;]+/gi, "FILE=s"));

/** The scripts that match a pattern. @param {RegExp} pattern */
const selectScripts = (pattern) =>
  extractValues("script")
    .filter((script) => pattern.test(script))
    .map((script) => script.replace(/INFILE \S+/g, "INFILE s").replace(/parts|stock/g, "t"));

// The scripts in the repository name other columns than the fuzzer's table has. These reach its records.
const FIELDS = "a VARCHAR(9), b VARCHAR(9), c VARCHAR(10)";
const INSERT = "INSERT INTO t VALUES (:a, :b, :c);";
const UPDATE = "UPDATE t SET b = :b WHERE a = :a;";

/** A MultiLoad or TPump script. @param {string} begin @param {string} end */
const buildTaskScript = (begin, end) => `.LOGTABLE l;
.LOGON h/u,p;
.SET n TO 1 + 1;
${begin}
.LAYOUT y;
.FIELD a * VARCHAR(9);
.FIELD b * VARCHAR(9) NULLIF b = 'x';
.FIELD c * VARCHAR(10);
.DML LABEL u DO INSERT FOR MISSING UPDATE ROWS;
${UPDATE}
${INSERT}
.IMPORT INFILE s FROM 1 FOR 9 FORMAT VARTEXT '|' NOSTOP LAYOUT y APPLY u WHERE a <> '&n';
${end}
.IF &SYSRC > 0 THEN; DELETE FROM t; .ENDIF;
.LOGOFF &n;`;

/** A TPT job whose consumer is the template `operator`. @param {string} operator */
const buildTptScript = (operator) => `SET f = 's';
DEFINE JOB j (
DEFINE SCHEMA y (${FIELDS});
DEFINE OPERATOR r TYPE DATACONNECTOR PRODUCER SCHEMA y
ATTRIBUTES (VARCHAR FileName = @f, VARCHAR Format = 'Delimited', VARCHAR RecordErrorFileName = 'e');
APPLY ('${INSERT}') TO OPERATOR ($${operator} ATTRIBUTES (TargetTable = 't')) SELECT * FROM OPERATOR (r) WHERE a <> '2';
);`;

const seeds = {
  sql: [...extractValues("setup"), ...extractValues("sql")],
  query: readFileSync("crates/engine/tests/postgres/queries/statements.sql", "utf8").trim().split("\n"),
  script: [
    ...extractValues("script"),
    ".IMPORT VARTEXT FILE=s\n.REPEAT * PACK 2\nUSING (a VARCHAR(9), b VARCHAR(9), c VARCHAR(10)) UPDATE t SET b = TRIM(:b) || 'x' WHERE a = :a ELSE INSERT INTO t VALUES (:a, SUBSTR(:b, 1, 2), CAST(:c AS DATE FORMAT 'YYYY-MM-DD'));",
  ],
  psql: [
    "\\set v 1\nSELECT count(*) AS n FROM t \\gset\n\\if :n\n\\q\n\\else\nINSERT INTO t VALUES (:v, :'v', NULL), (2, E'a\\t', '2026-01-31');\n\\endif",
    "BEGIN; COPY t (a, b) FROM stdin WHERE a > 1;\n3\tx\n\\.\n\\copy t to o csv\n\\copy t from s (delimiter '|', on_error ignore)\nEND \\; TABLE t \\gexec",
  ],
  pgloader: [
    "LOAD CSV FROM s (a, b [null if blanks], c) INTO postgresql:///d?t (a, b text using \"b\") WITH truncate, fields terminated by '|' AFTER LOAD DO $$ DELETE FROM t; $$;",
    "LOAD CSV FROM inline INTO {{URL}} TARGET TABLE t WITH csv header, fields terminated by ',' SET work_mem TO '1MB';\na,b,c\n1,x,",
  ],
  mysql: [
    ...selectScripts(/LOAD DATA|`/).map((script) => script.replace(/INFILE s/g, "INFILE 's'")),
    "SET @d = '%Y-%m-%d';\nLOAD DATA LOCAL INFILE 's' REPLACE INTO TABLE t CHARACTER SET latin1 FIELDS TERMINATED BY 0x7C ENCLOSED BY '\"' ESCAPED BY '' LINES STARTING BY '' IGNORE 1 LINES (a, b, @c) SET c = STR_TO_DATE(@c, @d);",
    "DELIMITER //\n/*!40000 INSERT IGNORE INTO `t` VALUES (1,'a\\'',NULL),(2,\"b\",'x') */; COMMIT//\n\\W\nINSERT INTO t (a) VALUES (1) AS n ON DUPLICATE KEY UPDATE b = n.a\\g",
  ],
  job: [
    '#!/bin/sh\nset -e\nA=(t "u v")\nload() { psql -1 -v n=$1 -c "DELETE FROM $(basename $1 .csv)"; }\nfor t in a $A; do load $t; done\ncase $1 in a|b) exit 1;; esac\nif [ -z "$P" ]; then bteq <<-EOF > log\n\t.LOGON h/u,`cat p`\n\tEOF\nfi\ntbuild -f j -u a=1\n',
  ],
  fastload: [
    ...selectScripts(/BEGIN LOADING/),
    `LOGON h/u,p;\nSET RECORD VARTEXT "|" NOSTOP;\nDEFINE ${FIELDS.replace(/VARCHAR\(\d+\)/g, "($&)")} FILE=s;\nBEGIN LOADING t ERRORFILES e, u CHECKPOINT 2;\n${INSERT}\nEND LOADING;\nLOGOFF;`,
  ],
  multiload: [
    ...selectScripts(/END MLOAD/),
    buildTaskScript(".BEGIN IMPORT MLOAD TABLES t ERRLIMIT 9;", ".END MLOAD;"),
  ],
  tpump: [...selectScripts(/END LOAD;/), buildTaskScript(".BEGIN LOAD SESSIONS 2 PACK 2 ERRORTABLE e;", ".END LOAD;")],
  tpt: [
    ...selectScripts(/DEFINE JOB/).map((script) => script.replace(/\w+\.txt/g, "s")),
    ...["LOAD", "UPDATE", "STREAM", "INSERTER"].map(buildTptScript),
  ],
  link: [...scenarios.map((text) => `#s=1.${deflateSync(text).toString("base64url")}&at=3`), "#example=manual"],
  scenario: scenarios,
};
for (const [parser, inputs] of Object.entries(seeds)) {
  mkdirSync(`${process.argv[2]}/${parser}`, { recursive: true });
  for (const [index, input] of inputs.entries()) writeFileSync(`${process.argv[2]}/${parser}/seed-${index}`, input);
}
