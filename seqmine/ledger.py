"""The account of every line read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    file: str
    line: int
    text: str


@dataclass(frozen=True)
class Dropped:
    reason: str
    lines: int
    examples: tuple[Example, ...] = ()


@dataclass(frozen=True)
class Ledger:
    """Lines read = lines kept + lines dropped, by reason."""

    read: int = 0
    kept: int = 0
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[str, ...] = ()
