"""Logs and event tables as events."""

from typing import Any

from seqmine.errors import InputError
from seqmine.events import Events
from seqmine.options.reading import ReadOptions
from seqmine.readers.reading import read_any
from seqmine.readers.sources import Source, listed, name_of


def read_events(sources: Source | list[Source], **options: Any) -> Events:
    """Read logs or event tables: a path, a file object, a pandas frame, or a list of them.

    The options are those of `ReadOptions`. Nothing is cleaned yet; `sessionize` does that.
    """
    sources = listed(sources)
    found = read_any(sources, ReadOptions(**options))
    if not isinstance(found, Events):
        raise InputError(f"{name_of(sources[0])} holds sequences, not events. Read it with load or read_sequences.")
    return found
