"""Options of the readers."""

from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from seqmine.options.base import Options, option

Format = Literal[
    "combined", "common", "w3c", "alb", "elb", "jsonl", "csv", "tsv", "parquet", "xlsx", "spmf", "sequences"
]

NO_COLUMN = "none"


def _column(label: str, help: str) -> Any:
    return option(None, f"{label} column", f"{help} Default: guessed from the names; '{NO_COLUMN}' uses no column.")


class ReadOptions(Options):
    """How bytes become events. Whatever is left unset is recognised from the content."""

    format: Format | None = option(None, "Format", "The input's format. Default: recognised from the content.")
    log_format: str | None = option(
        None, "Log layout", "The server's Apache LogFormat or nginx log_format line, for a layout of your own."
    )
    encoding: str | None = option(
        None, "Encoding", "The text encoding, such as cp1251. Default: UTF-8, UTF-16, or for tables Windows-1252."
    )
    sheet: str | None = option(None, "Sheet", "The sheet to read, where a workbook has several tables.")
    user_col: str | None = _column("User", "Who acted.")
    time_col: str | None = _column("Time", "When it happened.")
    page_col: str | None = option(None, "Page column", "The page, event or product. Default: guessed from the names.")
    session_col: str | None = _column("Session", "The session or order; it takes the place of the timeout.")
    order_col: str | None = _column("Order", "A number that puts rows in order where the clock does not.")
    value_col: str | None = _column("Value", "What a row is worth.")
    quantity_col: str | None = _column("Quantity", "Units bought; a negative number is a return.")
    price_col: str | None = _column("Price", "The price of one unit.")
    day_first: bool = option(False, "Day first", "Read 03/04/2026 as 3 April.")
    month_first: bool = option(False, "Month first", "Read 03/04/2026 as 4 March.")
    decimal: Literal["point", "comma"] | None = option(
        None, "Decimal mark", "Whether one and a half is 1.5 or 1,5. Default: recognised from the numbers."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            b"text".decode(name or "utf-8", "replace")
        except (LookupError, UnicodeError):
            raise ValueError("there is no such text encoding") from None
        return name or None

    @model_validator(mode="after")
    def _one_date_order(self) -> Self:
        if self.day_first and self.month_first:
            raise ValueError("Give day_first or month_first, not both.")
        return self
