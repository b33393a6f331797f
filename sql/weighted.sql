-- The weighted table: one row for each distinct configuration.
-- `w` is a row's weight in every sum, and `n` its weight in the cut data.
SELECT :columns, :weight AS w, :weight AS n, COUNT(*) AS records
FROM :cases AS cases
GROUP BY :keys
