"""The built-in strategies, by family. Importing a module registers its strategies."""

from settee.strategies.rules import (  # noqa: F401
    averages,
    copeland,
    extremes,
    footrule,
    package_fairness,
    pareto,
    proportional,
    round_robin,
    satisfaction_aware,
    sequential,
    voting,
)
