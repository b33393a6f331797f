-- The sums for (every prefix in a batch) x (every extension), in one pass over the weighted table.
-- Parts are literals when conjunctions are counted, and conjunctions when disjunctions are. The batch
-- arrives as data: each row holds the numbers of the parts that make up one prefix.
-- Memberships come multiplied by the row's weight, which commutes with LEAST and GREATEST.
SELECT id, :sums
FROM :joined AS joined
WHERE :relevant
GROUP BY id
