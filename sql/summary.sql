-- What is needed to give each column a role: counts and ranges, but no case.
SELECT COUNT(*) AS records, :aggregates
FROM :cases AS cases
