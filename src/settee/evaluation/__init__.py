"""Compare models, approaches and strategies on held-out data."""

from settee.evaluation import choice, coupled, decoupled, sequence, tv  # noqa: F401 - each registers its protocol
from settee.evaluation.report import Report
from settee.evaluation.run import evaluate

__all__ = ["Report", "evaluate"]
