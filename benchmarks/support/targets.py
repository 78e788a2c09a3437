"""Collects the targets that a benchmark misses."""

import sys

_MISSED: list[str] = []


def expect(holds: bool, target: str) -> None:
    """Notes a target, unless it is met."""
    if not holds:
        _MISSED.append(target)


def fail_if_missed() -> None:
    """Ends the program with the list of missed targets, if there are any."""
    if _MISSED:
        sys.exit("\nMissed:\n" + "\n".join(_MISSED))
