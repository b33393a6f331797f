-- What distinct.sql gives, without testing each row once for each column. In each group only one column is not NULL.
SELECT step, number_value, text_value, records
FROM (
  SELECT :step AS step, :number AS number_value, :text AS text_value, COUNT(*) AS records
  FROM :cases AS cases
  GROUP BY :sets
) AS sets
WHERE NOT step IS NULL
