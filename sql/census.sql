-- What the texts of several columns are like, from one scan, without fetching any of them.
-- A text's likeness is itself if it is a missing code, yes or no; its layout, such as `##.#`, if it may be a number
-- or a date; and otherwise just whether it has a digit.
SELECT step, likeness, COUNT(*) AS different, SUM(records) AS total
FROM (
  SELECT step, records, :likeness AS likeness
  FROM (
    SELECT step, cell_records AS records, LOWER(cell) AS folded, :layout AS layout
    FROM (
      SELECT step, cell, SUM(records) AS cell_records
      FROM (SELECT step, TRIM(text_value) AS cell, records FROM :found AS distinct_values) AS trimmed
      GROUP BY step, cell
    ) AS cells
  ) AS laid_out
) AS likened
GROUP BY step, likeness
