"""Off-policy estimators: what a target policy would have earned, judged from another's episodes."""

from learners.estimators.assessment import Assessment, assess
from learners.estimators.bootstrap import Interval
from learners.estimators.decisions import Decisions
from learners.estimators.estimate import ESTIMATORS, Estimates, estimate
from learners.estimators.history import History, Target

__all__ = ["ESTIMATORS", "Assessment", "Decisions", "Estimates", "History", "Interval", "Target", "assess", "estimate"]
