SELECT nothing FROM t
SELECT t.nothing FROM t
SELECT z.id FROM t
SELECT id FROM t, u
SELECT 1 FROM t, t
SELECT * FROM nothing
SELECT a, count(*) FROM s
SELECT a, b FROM s GROUP BY a
SELECT id, a FROM t GROUP BY id
SELECT a + b, count(*) FROM s GROUP BY a + b
SELECT a + b AS total, count(*) FROM s GROUP BY total
SELECT a, (SELECT max(t.a) FROM t WHERE t.b = s.b) FROM s GROUP BY 1
SELECT count(*) FROM s GROUP BY 1
SELECT a FROM s WHERE count(*) > 1
SELECT sum(count(*)) FROM s
SELECT a, sum(count(*)) OVER (ORDER BY a) FROM s GROUP BY a
SELECT a FROM s WHERE row_number() OVER () = 1
SELECT a, rank() OVER w, sum(b) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM s WINDOW w AS (ORDER BY a)
SELECT rank() OVER w FROM s
SELECT a FROM s ORDER BY 2
SELECT DISTINCT a FROM s ORDER BY b
SELECT DISTINCT ON (a) a FROM s ORDER BY b
SELECT a AS x FROM s WHERE x = 1
SELECT (SELECT g FROM generate_series(1, 2) g)
SELECT CASE WHEN id < 0 THEN (SELECT g FROM generate_series(1, 2) g) END FROM t
SELECT (SELECT 1, 2)
SELECT 1 WHERE 1 IN (SELECT 1, 2)
SELECT 1 WHERE (1, 2) IN (SELECT 1)
SELECT 1 UNION SELECT 1, 2
SELECT a FROM s UNION SELECT s FROM s
SELECT 1 UNION SELECT '2' UNION SELECT 2.5
SELECT NULL UNION ALL SELECT DATE '2024-01-01'
VALUES (1, 'a'), (2.5, NULL)
VALUES (1), (1, 2)
TABLE t
SELECT 1 LIMIT -1
SELECT 1 OFFSET -1
SELECT 1 FROM t WHERE a
SELECT sum(s) FROM s
SELECT 1 FROM t JOIN u ON t.id = u.s
SELECT 1 FROM t JOIN u USING (nothing)
SELECT * FROM t JOIN u USING (id, a)
SELECT * FROM t NATURAL FULL JOIN u
SELECT t.*, u.id FROM t LEFT JOIN (u JOIN s ON s.a = u.a) ON u.id = t.id
SELECT * FROM (SELECT 1, 2) q (a, b, c)
SELECT avg(a), avg(n), sum(a::bigint) / 2, var_samp(a), stddev_pop(n), bool_and(a > 0), bool_or(a > 3) FROM s
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a), avg(a::float8) FROM s
SELECT generate_series(1, 3), 'x'
SELECT * FROM generate_series(1, 3, 0)
SELECT * FROM generate_series(1, 2, 0.25)
SELECT g::date FROM generate_series(DATE '2024-01-30', DATE '2024-03-31', '1 month') g
SELECT * FROM unnest(ARRAY[3, 1], ARRAY['a']) WITH ORDINALITY
SELECT id, g FROM t, generate_series(1, t.a) g
SELECT id, unnest(string_to_array(s, ' ')) FROM t
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r LIMIT 3
SELECT v FROM (SELECT x::int AS v, x FROM (VALUES ('1'), ('a')) q (x)) p WHERE x ~ '^[0-9]+$'
SELECT x FROM (VALUES ('1'), ('a')) q (x) WHERE x::int > 0 AND x ~ '^[0-9]+$'
SELECT x::int FROM (VALUES ('1'), ('a')) q (x)
SELECT ARRAY(SELECT id FROM t ORDER BY 1)
INSERT INTO s (a) SELECT s FROM s
INSERT INTO s (s, d) SELECT a, '2024-05-06' FROM t
INSERT INTO s (a) SELECT 1, 2
INSERT INTO s (a, b) SELECT 1
INSERT INTO s SELECT 1, 2
INSERT INTO s DEFAULT VALUES
INSERT INTO s (a) VALUES (1) ON CONFLICT (a) DO NOTHING
INSERT INTO t (id) VALUES (1) ON CONFLICT DO UPDATE SET a = 1
INSERT INTO t (id) VALUES (1) ON CONFLICT ON CONSTRAINT t_pkey DO UPDATE SET a = t.a + 1
INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET a = a + 1
INSERT INTO t (id) VALUES (50), (50) ON CONFLICT (id) DO UPDATE SET a = 1
INSERT INTO t (id) VALUES (51), (51) ON CONFLICT DO NOTHING RETURNING *
UPDATE t SET a = 1, a = 2
UPDATE t SET a = s
UPDATE t SET a = max(b)
UPDATE t SET (a, s) = (SELECT max(s.a), min(s.s) FROM s WHERE s.b = t.b)
UPDATE t SET a = z.a
DELETE FROM s x USING s y WHERE x.ctid < y.ctid AND (x.id, x.a, x.b, x.n, x.s, x.d) = (y.id, y.a, y.b, y.n, y.s, y.d)
MERGE INTO t USING u ON t.id = u.id WHEN MATCHED THEN DELETE WHEN MATCHED THEN DO NOTHING
MERGE INTO t USING (VALUES (1), (1)) q (id) ON t.id = q.id WHEN MATCHED THEN UPDATE SET a = 1
CREATE TABLE c (k, total) AS SELECT a, sum(b), avg(n) AS mean, max(s), count(*) FROM s GROUP BY 1
SELECT k, total, mean, max, count FROM c
SELECT t.id, u.s::varchar(1), upper(t.s) INTO TEMP e FROM t JOIN u USING (id)
SELECT id, s, upper FROM e
CREATE TABLE f AS SELECT 1, 2
CREATE TABLE f AS SELECT a FROM s WITH NO DATA
TABLE f
