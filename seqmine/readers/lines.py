"""Bytes as numbered lines of text, a block at a time, and the account of the lines that a reader drops."""

import codecs
import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from seqmine.ledger import EXAMPLES, Dropped, Example, Ledger
from seqmine.readers.addresses import masked
from seqmine.readers.sources import Content, refusing

MAX_LINE = 2**20
SAMPLE = 300

BLANK, HEADER, TOO_LONG, UNREADABLE = "Blank line", "Header or comment", "Line over 1 MB", "Unreadable line"

WESTERN = "seqmine.western"
"""Reads the bytes that are not UTF-8 as Windows-1252, so that a stray byte cannot spoil the rest."""


def _as_western(fault: Any) -> tuple[str, int]:
    return fault.object[fault.start : fault.end].decode("cp1252", "replace"), fault.end


codecs.register_error(WESTERN, _as_western)


def dropped(reason: str, file: str, lines: pl.DataFrame) -> Dropped:
    """The ledger's entry for these rows of `line` and `text`."""
    first = lines.select("line", "text").head(EXAMPLES).iter_rows()
    return Dropped(reason, lines.height, tuple(Example.of(file, line, masked(text or "")) for line, text in first))


class Lines:
    """Frames of `line` and `text`, to be gone through once. `ledger` counts every line handed out as kept."""

    def __init__(self, content: Content, encoding: str | None) -> None:
        self.name, self.ledger = content.label, Ledger()
        self._content = content
        self._encoding = encoding or json.detect_encoding(content.head if content.head[:2].strip(b"\0") else b"")
        self._frames = (frame for frame in map(self._numbered, self._blocks()) if frame.height)
        self.first = pl.DataFrame(schema={"line": pl.UInt32, "text": pl.String})
        for frame in self._frames:
            self.first = pl.concat([self.first, frame])
            if self.first.height >= SAMPLE:
                break
        # The start, where headers are, and some of what follows, in case the start is not typical.
        self.sample = pl.concat([self.first[:SAMPLE], self.first[SAMPLE :: self.first.height // SAMPLE + 1]])

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return chain([self.first], self._frames)

    def whole(self) -> pl.DataFrame:
        return pl.concat(self)

    def _utf8(self) -> Iterator[bytes]:
        if codecs.lookup(self._encoding).name in ("utf-8", "utf-8-sig"):
            yield from self._content.chunks()
            return
        with refusing(self.name, f"is not text in the encoding {self._encoding}"):
            for text in codecs.iterdecode(self._content.chunks(), self._encoding, "replace"):
                yield text.encode(errors="replace")

    def _blocks(self) -> Iterator[bytes]:
        """Runs of whole lines. Of a line without end, only enough is held to see that it is too long.

        Each starts with an extra line break, so that Polars never takes its first bytes for those of an archive.
        """
        head = self._content.head
        ends_with_return = head.count(b"\r", 0, 2**16) > 2 * head.count(b"\n", 0, 2**16) and b"\r\r\n" not in head
        unfinished = b"\n"
        for chunk in self._utf8():
            chunk = chunk.replace(b"\r", b"\n") if ends_with_return else chunk
            end = chunk.rfind(b"\n") + 1
            if end:
                yield b"".join((unfinished, memoryview(chunk)[:end]))
                unfinished = b"\n"
            if len(unfinished) <= MAX_LINE + 2:
                unfinished += chunk[end : end + MAX_LINE + 2]
        if len(unfinished) > 1:
            yield unfinished

    def _numbered(self, block: bytes) -> pl.DataFrame:
        if not block.isascii():
            try:
                text = block.decode()
            except UnicodeDecodeError:
                text = block.decode(errors=WESTERN)
                self.ledger = self.ledger.noting(
                    f"{self.name} has bytes that are not UTF-8, which were read as Windows-1252. "
                    "If names look wrong, give the encoding (--encoding)."
                )
            block = text.replace("\ufeff", "").encode()
        lines = pl.read_lines(block, name="text", row_index_name="line", row_index_offset=self.ledger.read)[1:]
        self.ledger += Ledger(lines.height, lines.height)
        too_long = lines["text"].str.len_bytes() > MAX_LINE
        blank = lines["text"].str.contains(r"^[\s\x00\x1a]*$")
        for reason, unfit in ((TOO_LONG, too_long), (BLANK, blank & ~too_long)):
            if unfit.any():
                self.ledger = self.ledger.dropping(dropped(reason, self.name, lines.filter(unfit)))
        return lines.filter(~(too_long | blank))
