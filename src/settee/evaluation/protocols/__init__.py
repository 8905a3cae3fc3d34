"""The evaluation protocols. Each module registers one in `PROTOCOLS`."""

from settee.evaluation.protocols import choice, coupled, decoupled, sequence, tv  # noqa: F401
from settee.evaluation.study import PROTOCOLS as PROTOCOLS
