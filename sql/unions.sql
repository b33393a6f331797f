-- For each row of a batch and each item, what `stem*item` adds to the sums of a base.
-- The batch arrives as data: each row holds the numbers of the base's paths, and of the stem.
-- Only cases in which the stem exceeds the base can add anything.
SELECT id, :sums
FROM :joined AS joined
WHERE stem > base
GROUP BY id
