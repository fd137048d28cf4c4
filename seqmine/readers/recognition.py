"""Working out what each file is, and reading it with the right reader."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import polars as pl

from seqmine.errors import InputError
from seqmine.events import Events
from seqmine.ledger import Example
from seqmine.options.reading import ReadOptions
from seqmine.readers import grids
from seqmine.readers.addresses import masked
from seqmine.readers.assembly import Items, assembled, events_of
from seqmine.readers.fields import fields_among, lacking
from seqmine.readers.grids import Grid
from seqmine.readers.layouts import LAYOUTS, LOOKS_LIKE_A_REQUEST, Layout
from seqmine.readers.lines import BLANK, HEADER, Lines
from seqmine.readers.log_formats import custom_layout
from seqmine.readers.logs import Part, Storage, fits, read_log
from seqmine.readers.records import json_fields, keys_of, parsed
from seqmine.readers.roles import ROLES, known_names
from seqmine.readers.sequence_lines import could_be_sequences, is_marked_as_sequences, read_sequence_lines
from seqmine.readers.sources import Content, Source, contents, is_frame, name_of
from seqmine.readers.table_rows import read_table
from seqmine.sequences import Sequences


@dataclass(frozen=True)
class Log:
    lines: Lines
    layout: Layout


@dataclass(frozen=True)
class SequenceFile:
    lines: Lines
    is_spmf: bool | None = None


def read_any(
    sources: list[Source], options: ReadOptions, *, expect_sequences: bool = False, keep_queries: bool = True
) -> Events | Sequences:
    storage = Storage(keep_queries)
    parts: list[Part | Items] = []
    skipped: list[Part | Items] = []
    notes: list[str] = []
    first_with: dict[bytes, str] = {}
    for source in sources:
        if is_frame(source):
            part = read_table(grids.from_frame(name_of(source), source), options, storage)
            (parts if part.rows.height else skipped).append(part)
            continue
        for content in contents(source):
            is_alone = len(sources) == 1 and content.label == name_of(source)
            fingerprint = None if is_alone else content.fingerprint()
            with _naming(content.label):
                found = _read(_recognised(content, options, expect_sequences), options, storage)
            digest = fingerprint.digest() if fingerprint else b""
            if not found.rows.height:
                skipped.append(found)
            elif digest in first_with:
                notes.append(f"{found.name} has the same content as {first_with[digest]}, so it was read only once.")
            else:
                first_with[digest] = found.name
                parts.append(found)
    if not parts:
        raise InputError(_nothing_in(skipped[0]) if skipped else f"{name_of(sources[0])} is empty: it holds no files.")

    events, items = [p for p in parts if isinstance(p, Part)], [p for p in parts if isinstance(p, Items)]
    if events and items:
        raise InputError(
            f"{events[0].name} holds events but {items[0].name} does not, so they cannot be read together."
        )
    whole = events_of(events) if events else assembled(items)
    ledger = sum((part.ledger for part in skipped), whole.ledger).noting(*notes, *map(_nothing_in, skipped))
    return replace(whole, ledger=ledger)


def first_table(source: Source, options: ReadOptions) -> Grid | None:
    """The start of the source's first file, if that is a table."""
    if is_frame(source):
        return grids.from_frame(name_of(source), source)
    with closing(contents(source)) as files:
        for content in files:
            with _naming(content.label):
                found = _recognised(content, options, only_start=True)
            return found if isinstance(found, Grid) else None
    return None


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if file.split("/")[0] in str(error):
            raise
        raise InputError(f"{file} cannot be read. {error}") from error


def _nothing_in(part: Part | Items) -> str:
    faults = [each for each in part.ledger.dropped if each.reason not in (BLANK, HEADER)]
    if not faults:
        return f"{part.name} is empty" + (": it has no data, only headers or blank lines." if part.ledger.read else ".")
    worst = max(faults, key=lambda each: each.lines)
    example = f", such as {worst.examples[0]}" if worst.examples else ""
    return f"{part.name} has no line that can be used. {worst.reason}: {worst.lines:,} of {part.ledger.read:,}{example}"


def _read(found: Log | SequenceFile | Grid | Lines, options: ReadOptions, storage: Storage) -> Part | Items:
    match found:
        case Log():
            return read_log(found.lines, found.layout, storage)
        case SequenceFile():
            return read_sequence_lines(found.lines, found.is_spmf)
        case Grid():
            return read_table(found, options, storage)
    return Part(found.name, pl.DataFrame(), found.ledger)


def _recognised(
    content: Content, options: ReadOptions, expect_sequences: bool = False, only_start: bool = False
) -> Log | SequenceFile | Grid | Lines:
    """What the content is; bare lines if there is nothing in it."""
    known = known_names(options)
    if options.format == "parquet" or content.is_parquet:
        return grids.parquet(content)
    if options.format == "xlsx" or content.is_workbook:
        return grids.with_header(grids.workbook(content, options.sheet, known), known)
    lines = Lines(content, options.encoding)
    if lines.sample.is_empty():
        return lines
    if options.log_format:
        return _checked(Log(lines, custom_layout(options.log_format)), "the log format given")

    format = options.format or _text_format(lines, known, expect_sequences)
    blocks = iter([lines.first] if only_start else lines)
    if format in LAYOUTS:
        return _checked(Log(lines, LAYOUTS[format]), f"the {format} format")
    if format in ("spmf", "sequences"):
        return SequenceFile(lines, format == "spmf" or None)
    if format == "jsonl":
        if grids.is_json_array(lines.sample["text"]):
            return grids.json_array(lines)
        fields = fields_among(keys_of([parsed(line) for line in lines.sample["text"]]))
        has_columns = any(getattr(options, f"{role}_col") for role in ROLES)
        is_log = not has_columns and "status" in fields and not lacking(fields) and fits(json_fields, lines.sample)
        return Log(lines, json_fields) if is_log else grids.json_lines(lines, blocks)
    separator = "\t" if format == "tsv" else grids.find_separator(lines.sample["text"], known) or ","
    return grids.with_header(grids.separated(lines, pl.concat(blocks), separator), known)


def _checked(log: Log, what: str) -> Log:
    sample = log.lines.sample.filter(~pl.col("text").str.starts_with("#"))
    if log.layout is LAYOUTS["w3c"]:
        if log.lines.sample["text"].str.starts_with("#Fields:").any():
            return log
    elif sample.is_empty() or fits(log.layout, sample):
        return log
    raise InputError(f"{log.lines.name} is not in {what}. {_first_line(sample)}")


def _first_line(sample: pl.DataFrame) -> str:
    return "".join(f"It starts: {Example.of('', line, masked(text)).text}" for line, text in sample.head(1).iter_rows())


def _text_format(lines: Lines, known: set[str], expect_sequences: bool) -> str:
    sample = lines.sample["text"]
    if sample.str.starts_with("#Fields:").any():
        return "w3c"
    if grids.is_json_array(sample) or sum(bool(parsed(line)) for line in sample.head(50)) * 5 > min(sample.len(), 50):
        return "jsonl"
    if is_marked_as_sequences(sample):
        return "sequences"
    if sample.str.contains('"', literal=True).any():
        for format in ("combined", "alb"):
            if fits(LAYOUTS[format], lines.sample):
                return format
    if sample.str.contains(r"[\x00-\x08\x0e-\x19]").sum() * 2 > sample.len():
        raise InputError(f"{lines.name} is not a log, a table or a sequence file: it does not hold text.")
    is_plain = could_be_sequences(sample)
    if grids.has_known_header(sample, known) and not (is_plain and expect_sequences):
        return "csv"
    if LOOKS_LIKE_A_REQUEST.search(sample[0]):
        raise InputError(
            f"{lines.name} looks like an access log, but its layout is not a usual one. Give the server's LogFormat or "
            f"log_format line with --log-format. {_first_line(lines.sample)}"
        )
    separator = grids.find_separator(sample, known)
    if expect_sequences or (is_plain and (not separator or sample.head(1).str.contains(r"^[0-9\s]+$|^/").item())):
        return "sequences"
    if separator:
        return "csv"
    raise InputError(
        f"{lines.name} is not a log, a table or a sequence file that can be recognised. If it is one, name its format "
        f"with --format or --log-format. {_first_line(lines.sample)}"
    )
