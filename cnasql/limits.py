"""Every stated limit. docs/limits.md explains them to users."""

FACTORS = 1_000
NUMBER_LEVELS = 20
"""A column with more distinct whole numbers is a raw measurement, not a multi-value factor."""
LEVELS = 200
GROUPS = 1_000

FORMULA_LENGTH = 100_000
FORMULA_NESTING = 50
FORMULA_CONJUNCTIONS = 2_000
"""Once the parentheses are multiplied out."""
CONFIGURATIONS = 2**26
"""The logically possible configurations of one model's factors: the size of its truth table."""
MINIMAL_FORMS = 100_000

THRESHOLDS = 101
SET_SIZE = 20
"""The most literals in a conjunction, and conjunctions in an asf, that a search builds."""
SEARCH_WORK = 3.6e12
"""An hour, in estimated nanoseconds."""
PASSING_SETS = 3_000_000
COMBINATIONS = 100_000
"""The default for how many combinations of asf are tried as csf."""
SCORED_MODELS = 300_000
SCORED_CHAINS = 20_000
OPTIMA = 20_000
OPTIMA_WORK = 50_000_000
DRAWN_LITERALS = 300
