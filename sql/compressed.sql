-- The weighted table of fuzzy data, compressed exactly to scores of 0, 0.5 and 1.
--
-- Raise a level s from 0 to 0.5, and blur to 0.5 every score that lies within s of 0.5. A case passes
-- through one pattern for each factor, and any formula of min, max and 1 - x has, on the case, its mean
-- over these patterns. A pattern lasts from the distance of one factor to that of the next, so each factor
-- adds its distance to the pattern that it ends, and takes it from the pattern that it begins.
-- A pattern is a number in base 3 with a digit for each factor: 0 blurred, 1 low, 2 high.
WITH distances AS (
  SELECT :discrete, :distances, :digits, :weight AS case_weight
  FROM :cases AS cases
), patterns AS (
  -- For each factor, the last pattern in which it is not blurred. Ties go by the order of the factors.
  SELECT :discrete, :distance_columns, :patterns, case_weight
  FROM distances
), ends AS (
  SELECT :discrete, step, :step_pattern AS pattern,
    SUM(:step_distance * case_weight) AS distance, SUM(case_weight) AS passing
  FROM patterns CROSS JOIN :steps
  GROUP BY :discrete, step, :step_pattern
), changes AS (
  -- Side 0 is the pattern that a factor ends, and side 1 the one that it begins. Side 2 counts each case once,
  -- for the wholly blurred pattern, which lasts until s = 0.5.
  SELECT :discrete,
    CASE side WHEN 0 THEN pattern WHEN 1 THEN pattern - (:step_digit) ELSE 0 END AS code,
    CASE side WHEN 0 THEN 2 * distance WHEN 1 THEN -2 * distance ELSE passing END AS share,
    CASE side WHEN 1 THEN -passing ELSE passing END AS starting_here,
    passing
  FROM ends CROSS JOIN :sides
  WHERE side < 2 OR step = 0
)
-- The cases that start in a pattern, with only their scores of exactly 0.5 blurred, give the cut data.
-- Where a difference should be 0, rounding may leave a trace, which is dropped.
SELECT :discrete, :scores,
  CASE WHEN SUM(share) > SUM(passing) * 1e-14 THEN SUM(share) ELSE 0 END AS w,
  CASE WHEN SUM(starting_here) > SUM(passing) * 1e-12 THEN SUM(starting_here) ELSE 0 END AS n
FROM changes
GROUP BY :discrete, code
