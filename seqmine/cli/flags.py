"""Command-line flags, made from the options' definitions."""

from datetime import date
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from seqmine.options.base import Options

_METAVARS = {int: "N", float: "NUMBER", date: "YYYY-MM-DD"}


def flags_for(*groups: type[Options]) -> list[click.Option]:
    """One flag an option. Values stay text, since the options convert and check them; unset flags are None."""
    fields: dict[str, FieldInfo] = {}
    for group in groups:
        fields |= {name: field for name, field in group.model_fields.items() if name not in fields}
    return [_flag(name, field) for name, field in fields.items()]


def _flag(name: str, field: FieldInfo) -> click.Option:
    flag, kind, help = name.replace("_", "-"), field.annotation, field.description
    if get_origin(kind) in (Union, UnionType):
        kind = get_args(kind)[0]
    if kind is bool:
        default = "on" if field.default else "off"
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=f"{help} Default: {default}.")
    shape: dict[str, Any] = {"metavar": "FILE" if kind is Any else _METAVARS.get(kind, "TEXT")}  # type: ignore[arg-type]
    if get_origin(kind) is Literal:
        shape = {"type": click.Choice(get_args(kind), case_sensitive=False)}
    elif get_origin(kind) is tuple and ... in get_args(kind):
        return click.Option([f"--{flag}"], multiple=True, metavar="TEXT", help=f"{help} May be repeated.")
    elif get_origin(kind) is tuple:
        shape = {"nargs": 3, "metavar": "S U D"}
    if field.default is not None:
        shown = " ".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
        help = f"{help} Default: {shown}."
    return click.Option([f"--{flag}"], help=help, **shape)
