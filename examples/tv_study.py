"""Kim & Lee's (2015) TV study, on a simulated panel of their panel's shape.

Run: python examples/tv_study.py [REPORT.html]
"""

import sys

import settee
from settee.datasets.simulation import simulate

panel = settee.read(simulate())
print(settee.evaluate(panel, "tv", report=sys.argv[1] if sys.argv[1:] else None))
