-- The weighted table of only those factors that a search still uses.
SELECT :keys, SUM(w) AS w, SUM(n) AS n
FROM :weighted AS finer
GROUP BY :keys
