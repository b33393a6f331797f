"""`discover`: Bayesian model choice among Boolean causal structures. docs/discover.md describes the method.

The model of the data is in `likelihood`, `prior` and `differences`, which `judging` joins into a score. `search` and
`proposing` find the likely models of one outcome, and `inquiry` runs them on `samples` of growing size. `structures`
joins the outcomes without cycles, `beliefs` chooses what to state, and `finding` drives it all.
"""
