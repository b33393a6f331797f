-- A weighted table that comes back only if each of its columns holds scores, or values few enough for levels.
SELECT :columns, w, n, records
FROM (
  SELECT :columns, w, n, records, :verdict AS fit_to_fetch
  FROM (SELECT :columns, w, n, records, :ranks FROM :weighted AS weighted) AS ranked
) AS judged
WHERE fit_to_fetch = 1
