-- The mean, spread and quantiles of several columns, from one scan. Only the quantiles asked for leave the engine.
WITH stacked AS (
  SELECT step, :value AS x, :weight AS case_weight
  FROM :cases AS cases CROSS JOIN :steps
), distinct_values AS (
  SELECT step, x, SUM(case_weight) AS w
  FROM stacked
  WHERE NOT x IS NULL AND case_weight > 0
  GROUP BY step, x
), ranked AS (
  SELECT step, x, w,
    SUM(w) OVER (PARTITION BY step ORDER BY x ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS up_to,
    SUM(w) OVER (PARTITION BY step) AS total,
    SUM(w * x) OVER (PARTITION BY step) AS amount
  FROM distinct_values
)
SELECT step, MAX(total), MAX(amount), SUM(w * (x - amount / total) * (x - amount / total)), :quantiles
FROM ranked
GROUP BY step
