"""A strategy that ranks by the learned group ranker."""

from dataclasses import dataclass

from settee.strategies.base import PickContext, Traits
from settee.strategies.panel import Panel
from settee.strategies.selection import OneShot
from settee.support.arrays import Floats
from settee.support.errors import SetteeError


@dataclass(frozen=True)
class Learned(OneShot):
    """What a ranker, trained on groups' real choices, expects this group to choose."""

    name = "learned"
    traits = Traits("learned", weighted=True)
    aim = "Nothing left is a likelier choice for this group"
    scores_group = True

    def merit(self, panel: Panel) -> Floats:
        choices = panel.opinions.choices()
        if choices is None:
            raise SetteeError('There is no learned ranker here. Fit with approach="learned".')
        return choices

    def reason(self, case: PickContext) -> str:
        choices = self.merit(case.panel)[0]
        is_first = choices[case.column] >= choices[case.panel.allowed[0]].max()
        return "It is this group's likeliest choice" if is_first else "It is the next likeliest"
