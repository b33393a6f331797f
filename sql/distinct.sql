-- The distinct values of several columns, with their numbers of rows, from one scan. `step` numbers the column.
SELECT step, number_value, text_value, COUNT(*) AS records
FROM (SELECT step, :number AS number_value, :text AS text_value FROM :cases AS cases CROSS JOIN :steps) AS stacked
WHERE NOT number_value IS NULL OR NOT text_value IS NULL
GROUP BY step, number_value, text_value
