"""Proper scoring rules: losses for quoting a distribution, least on average for the true one."""

from gaussgraph.scoring.rules import Bregman, ScoringRule, brier, hyvarinen, logarithmic, spherical

__all__ = ["Bregman", "ScoringRule", "brier", "hyvarinen", "logarithmic", "spherical"]
