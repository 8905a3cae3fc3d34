"""Compare models, approaches and strategies on held-out data.

`evaluate` parses its arguments into a Study and runs a protocol, whose Findings become a Report.
"""

from settee.evaluation.report import Report
from settee.evaluation.run import evaluate

__all__ = ["Report", "evaluate"]
