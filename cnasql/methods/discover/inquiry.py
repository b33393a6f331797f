"""The search for one outcome's models, from a sample to many cases, and again without some of its causes."""

from collections.abc import Collection

from cnasql.methods.discover.clustering import design_effect
from cnasql.methods.discover.judging import Judge
from cnasql.methods.discover.likelihood import Separation
from cnasql.methods.discover.literals import Causes
from cnasql.methods.discover.misfit import is_only_rough
from cnasql.methods.discover.paths import Candidate, Paths
from cnasql.methods.discover.samples import Weighing, samples
from cnasql.methods.discover.search import BRIEF, LEAN, THOROUGH, Search
from cnasql.tally.base import Tally

PASSED_ON = 16
"""The best models on a sample that are judged on more cases."""
SURVIVING = 3.0
"""The design effect is a rough estimate, so it may shorten a model but must leave one with these log odds."""


class Inquiry:
    def __init__(
        self, tally: Tally, outcome: int, causes: Causes, min_difference: float, weighing: Weighing, alone: bool
    ) -> None:
        self.outcome, self.causes = outcome, causes
        self.factor = int(tally.vocabulary.owner[outcome])
        self.paths = Paths(len(tally.vocabulary.literals))
        drawn = samples(tally, outcome, causes.all, self.paths, weighing, alone)
        self.judges = [Judge(sample, causes, self.paths, min_difference) for sample in drawn]
        self.design_effect = 1.0
        """How many cases count as one."""
        self.rough = False
        """Whether the data are not Boolean, so that its models only summarise them."""
        self._owner = tally.vocabulary.owner.tolist()
        self._searched: set[frozenset[int]] = set()

    @property
    def judge(self) -> Judge:
        """That of the most cases, whose verdicts count."""
        return self.judges[-1]

    def factors(self, model: Candidate) -> set[int]:
        return {self._owner[literal] for literal in self.paths.literals(model)}

    def search(self, barred: Collection[int] = ()) -> bool:
        """Search for models without some factors. Returns whether that was new."""
        causes = self.causes.without(barred) if barred else self.causes
        if frozenset(barred) in self._searched or not len(causes.coarse):
            return False
        self._searched.add(frozenset(barred))
        self._run(self.judges, causes)
        return True

    def _run(self, judges: list[Judge], causes: Causes) -> None:
        start: list[Candidate] = []
        for judge, effort in zip(judges, (LEAN if judges[0].sample.slow else THOROUGH, BRIEF), strict=False):
            search = Search(judge, causes, effort).run(start)
            start = [*search.ranked()[:PASSED_ON], *search.leaders()]

    def allow_for_clusters(self) -> None:
        """If the cases are not independent, discount them and search again.

        The likeliest model may fit their shared errors and so hide them, hence a plainer one is tested.
        """
        verdicts, ranked = self.judge.verdicts, self.judge.ranked()
        # Cuts of raw numbers are only ever about right, which leaves residuals that would pass for clusters.
        if self.causes.compares.any() or not _beats_chance(self.judge):
            return
        plainer = max(ranked, key=lambda model: verdicts[model].wary_evidence + verdicts[model].prior)
        bearable = max(verdicts[model].evidence / (SURVIVING - verdicts[model].prior) for model in ranked)
        effect = min(design_effect(self.judge, plainer), bearable)
        # Many small causes also disturb the contrasts, but far less than they show by themselves.
        if effect > 1 and not is_only_rough(self.judge, ranked[0], effect):
            self.design_effect = effect
            self.judges = [
                Judge(one.sample.discounted(effect), self.causes, self.paths, one.min_difference) for one in self.judges
            ]
            self._run(self.judges, self.causes)

    def settle_for_a_summary(self) -> None:
        """If the likeliest model shows that the data are not Boolean, search for the one that separates them best."""
        likeliest = self.judge.ranked()[:1]
        if self.judge.sample.scores or not _beats_chance(self.judge) or not is_only_rough(self.judge, likeliest[0]):
            return
        judges = [Judge(one.sample, self.causes, self.paths, one.min_difference, Separation) for one in self.judges]
        self._run(judges, self.causes)
        if _beats_chance(judges[-1]):
            self.judges, self.rough = judges, True


def _beats_chance(judge: Judge) -> bool:
    return any(verdict.score > 0 for verdict in judge.verdicts.values())
