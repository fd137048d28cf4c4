"""From web logs and event exports to the visitor paths that matter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seqmine.analysis.comparison import compare as compare
    from seqmine.analysis.evaluation import evaluate as evaluate
    from seqmine.analysis.evidence import evidence as evidence
    from seqmine.analysis.groups import restrict as restrict
    from seqmine.analysis.recommender import rules as rules
    from seqmine.analysis.tuning import suggest_settings as suggest_settings
    from seqmine.errors import InputError as InputError
    from seqmine.errors import SearchStopped as SearchStopped
    from seqmine.errors import SeqmineError as SeqmineError
    from seqmine.events import Events as Events
    from seqmine.loading import load as load
    from seqmine.mining.frequency import fwap as fwap
    from seqmine.mining.frequency import prefixspan as prefixspan
    from seqmine.mining.huspext import huspext as huspext
    from seqmine.mining.wapups import wapups as wapups
    from seqmine.patterns import Patterns as Patterns
    from seqmine.prepare.sessions import sessionize as sessionize
    from seqmine.readers.events import read_events as read_events
    from seqmine.readers.sequence_files import read_sequences as read_sequences
    from seqmine.sequences import Sequences as Sequences

# Each name is imported on first use, so that a command loads only the libraries it needs.
_HOMES = {
    "load": "loading",
    "read_events": "readers.events",
    "read_sequences": "readers.sequence_files",
    "sessionize": "prepare.sessions",
    "huspext": "mining.huspext",
    "fwap": "mining.frequency",
    "prefixspan": "mining.frequency",
    "wapups": "mining.wapups",
    "evaluate": "analysis.evaluation",
    "suggest_settings": "analysis.tuning",
    "rules": "analysis.recommender",
    "restrict": "analysis.groups",
    "compare": "analysis.comparison",
    "evidence": "analysis.evidence",
    "Events": "events",
    "Sequences": "sequences",
    "Patterns": "patterns",
    "SeqmineError": "errors",
    "InputError": "errors",
    "SearchStopped": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'seqmine' has no attribute {name!r}")
    return getattr(import_module(f"seqmine.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
