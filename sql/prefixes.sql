-- Each row of the weighted table beside each prefix of a batch, with its membership x in that prefix.
SELECT id, :prefix AS x, :columns
FROM :parts AS parts CROSS JOIN :batch
