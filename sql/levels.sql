-- The levels of several columns. Of one that has too many values, only their number comes back.
SELECT step, different, number_level, text_level
FROM (
  SELECT step, different,
    CASE WHEN different <= :most THEN number_value END AS number_level,
    CASE WHEN different <= :most THEN text_value END AS text_level
  FROM (
    SELECT step, number_value, text_value, COUNT(*) OVER (PARTITION BY step) AS different
    FROM :found AS distinct_values
  ) AS counted
) AS screened
GROUP BY step, different, number_level, text_level
