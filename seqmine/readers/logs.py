"""Access logs as rows of events, whatever their layout."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

import polars as pl

from seqmine import jobs
from seqmine.ledger import Dropped, Ledger
from seqmine.readers.columns import each_distinct, new_dictionary
from seqmine.readers.fields import clients, sites, split_request, split_urls, unless_dash
from seqmine.readers.layouts import Layout, w3c, with_w3c_fields
from seqmine.readers.lines import HEADER, UNREADABLE, Lines, dropped
from seqmine.readers.times import log_times

NO_REQUEST = "No HTTP request"


@dataclass(frozen=True)
class Dictionaries:
    """The codes that all files of one import share. Addresses have their own, which are thrown away."""

    texts: pl.Categorical = field(default_factory=new_dictionary)
    addresses: pl.Categorical = field(default_factory=new_dictionary)


@dataclass(frozen=True)
class Part:
    """The events of one file. Its rows may still have a `client`."""

    name: str
    rows: pl.DataFrame
    ledger: Ledger
    others: pl.DataFrame = field(default_factory=pl.DataFrame)


Parsed = tuple[pl.DataFrame, list[Dropped]]


def fits(layout: Layout, sample: pl.DataFrame) -> bool:
    """Whether some of these lines are requests in this layout."""
    rows, lost = _parsed(sample, layout, "", Dictionaries())
    return rows.height > 0 or any(each.lines for each in lost if each.reason == NO_REQUEST)


def read_log(lines: Lines, layout: Layout, dictionaries: Dictionaries) -> Part:
    """Blocks are parsed on all cores while the next ones are unpacked; only a few are held at a time."""
    results: list[Parsed] = []
    running: deque[Future[Parsed]] = deque()
    for block in _with_directives(lines) if layout is w3c else lines:
        running.append(jobs.pool.submit(_parsed, block, layout, lines.name, dictionaries))
        if len(running) > jobs.CORES:
            results.append(running.popleft().result())
    results.extend(future.result() for future in running)
    ledger = lines.ledger.dropping(*(entry for _, lost in results for entry in lost))
    return Part(lines.name, pl.concat([rows for rows, _ in results], how="diagonal", rechunk=False), ledger)


def _with_directives(lines: Lines) -> Iterator[pl.DataFrame]:
    directive = None
    for block in lines:
        block = with_w3c_fields(block, directive)
        directive = block["directive"][-1]
        yield block


def _parsed(lines: pl.DataFrame, layout: Layout, name: str, dictionaries: Dictionaries) -> Parsed:
    is_comment = lines["text"].str.starts_with("#")
    lost = [dropped(HEADER, name, lines.filter(is_comment))]
    lines = lines.filter(~is_comment)
    fields = layout(lines) if lines.height else pl.DataFrame()
    rows = _requests(fields, lines, dictionaries)

    has_status = rows["status"].is_between(100, 999) if "status" in rows.columns else pl.lit(True)
    is_request = pl.col("page").is_not_null()
    if "method" in rows.columns:
        is_method = each_distinct(rows["method"], lambda methods: methods.str.contains("^[A-Za-z][A-Za-z_-]*$"))
        is_request &= is_method.fill_null(True)
    faults = rows.select(
        pl.when(pl.col("time").is_null()).then(0).when(~is_request).then(1).when(~has_status.fill_null(False)).then(0)
    ).to_series()
    if faults.count():
        reasons = enumerate((UNREADABLE, NO_REQUEST))
        lost += [dropped(reason, name, lines.filter(faults == fault)) for fault, reason in reasons]
        rows = rows.filter(faults.is_null())
    return rows, lost


def _requests(fields: pl.DataFrame, lines: pl.DataFrame, dictionaries: Dictionaries) -> pl.DataFrame:
    """Text fields as typed columns."""
    blank = lines["text"].clear(lines.height)
    columns = {"client": blank, "time": blank, "url": blank} | fields.to_dict()
    if "request" in columns:
        # The request line is what the browser sent; a URL field beside it may have been rewritten.
        for name, sent in fields.select(**split_request(pl.col("request"))).to_dict().items():
            columns[name] = sent.fill_null(columns[name]) if name in fields.columns else sent
        if "url" not in fields.columns:  # some formats call the URL alone the request
            is_url = columns["request"].str.starts_with("/")
            if is_url.any():
                columns["url"] = columns["request"].zip_with(is_url, columns["url"])
                columns["method"] = fields.get_column("method", default=blank).zip_with(is_url, columns["method"])
    for name, part in split_urls(columns["url"]).to_dict().items():
        columns[name] = part.fill_null(columns[name].str.strip_prefix("?")) if name in fields.columns else part
    if "referrer" in columns:
        columns["referrer"] = each_distinct(columns["referrer"], lambda urls: sites(urls).cast(dictionaries.texts))
    texts = [name for name in ("query", "host", "method", "agent") if name in columns]
    return pl.select(
        lines["line"],
        clients(pl.DataFrame({n: columns[n] for n in ("forwarded", "client") if n in columns}), dictionaries.addresses),
        *(unless_dash(columns[name]).cast(dictionaries.texts).alias(name) for name in texts),
        *([columns["referrer"]] if "referrer" in columns else []),
        *([columns["status"].cast(pl.UInt16, strict=False)] if "status" in columns else []),
        page=pl.when(columns["page"].str.starts_with("/") | (columns["page"] == "*"))
        .then(columns["page"])
        .cast(dictionaries.texts),
        time=log_times(columns["time"]),
        is_url=True,
    )
