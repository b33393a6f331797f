-- For each question in a batch: how many configurations of its factors the cut data show, and in how many
-- of them its model is true. A factor that a question does not ask about is blanked for that question.
-- The factors' codes are packed into a few whole numbers, since a key of a hundred columns does not spill well.
SELECT step, COUNT(*) AS seen, SUM(holds) AS matching
FROM (
  SELECT step, MAX(truth) AS holds
  FROM (
    SELECT step, :states, :truth AS truth
    FROM :weighted AS weighted CROSS JOIN :steps
    WHERE :shown
  ) AS blanked
  GROUP BY step, :keys
) AS configurations
GROUP BY step
