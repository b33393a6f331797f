-- One part of a seeded split of the cases, without row numbers or random().
-- Equal cases cannot be told apart, so of each configuration a binomial number is drawn, with a hash of its values
-- for a die. The split is the same on every engine and in any row order, and weights are split as cases are.
-- Each draw adds two steps after these, and the last of them is `drawn`.
WITH configurations AS (
  SELECT :aliases, :weight AS total_weight
  FROM :cases AS cases
  GROUP BY :aliases
), coded AS (
  SELECT :aliases, total_weight, :members AS members, :code AS code
  FROM configurations
  WHERE total_weight > 0
)
SELECT :aliases, :chosen * :each AS cna_weight
FROM :drawn AS drawn
WHERE :chosen > 0
