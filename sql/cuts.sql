-- Where the values of several raw columns lie, from one scan: each column in slices of about equal weight.
-- Values are rounded to a few digits first. That keeps the groups few, and an identity number from leaving whole.
WITH stacked AS (
  SELECT step, :value AS x, :weight AS case_weight
  FROM :cases AS cases CROSS JOIN :steps
), distinct_values AS (
  SELECT step, x, SUM(case_weight) AS w, COUNT(*) AS records
  FROM stacked
  WHERE ABS(x) < 1e300 AND case_weight > 0
  GROUP BY step, x
), rounded AS (
  SELECT step, :rounded AS mark, w, records
  FROM distinct_values
), marks AS (
  SELECT step, mark, SUM(w) AS mass, SUM(records) AS all_records, COUNT(*) AS different
  FROM rounded
  GROUP BY step, mark
), ranked AS (
  -- A value lies where the middle of its weight does, so a very common one has a slice to itself.
  SELECT step, mark, mass, all_records, different,
    SUM(mass) OVER (PARTITION BY step ORDER BY mark ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - mass / 2 AS place,
    SUM(mass) OVER (PARTITION BY step) AS total,
    SUM(all_records) OVER (PARTITION BY step) AS total_records,
    MAX(mark) OVER (PARTITION BY step) AS highest
  FROM marks
), sliced AS (
  SELECT step, mark, mass, all_records, different, highest, FLOOR(:slices * place / total + 1e-9) AS slice_number
  FROM ranked
)
SELECT step, MIN(mark), MAX(highest), SUM(mass), SUM(all_records), SUM(different)
FROM sliced
GROUP BY step, slice_number
