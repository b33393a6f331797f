-- The scores of each cell of a study. The measures study averages over the trials that return a model;
-- the imbalance study averages over all trials, and counts only correct models towards completeness.
SELECT analysis, setting, leg, level, COUNT(*) AS trials,
  AVG(CASE WHEN NOT empty THEN CAST(correct AS INT) END) AS correct,
  AVG(CASE WHEN NOT empty THEN complete END) AS complete,
  AVG(CAST(empty AS INT)) AS empty,
  AVG(CASE WHEN NOT empty THEN ambiguity END) AS ambiguity,
  AVG(CAST(exact AS INT)) AS exact,
  AVG(CASE WHEN NOT empty THEN CAST(first_correct AS INT) END) AS first_correct,
  AVG(CASE WHEN NOT empty THEN first_complete END) AS first_complete,
  AVG(CAST(correct AS INT)) AS correct_of_all,
  AVG(complete_correct) AS complete_of_all,
  AVG(CAST(error_free AS INT)) AS error_free,
  AVG(noise) AS noise, AVG(fragmentation) AS fragmentation, AVG("rows") AS "rows"
FROM :trials AS trials
GROUP BY analysis, setting, leg, level
ORDER BY analysis, setting, leg DESC, level
