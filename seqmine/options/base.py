"""What all groups of options share: validation, and a label and help text that every front can read."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from seqmine.errors import InputError


def option(default: Any, label: str, help: str, **limits: Any) -> Any:
    """One keyword of the library, one flag of the command line and one control of the app."""
    return Field(default, title=label, description=help, **limits)


def _as_texts(given: Any) -> Any:
    if given is None:
        return ()
    return (str(given),) if isinstance(given, str | int) else tuple(str(each) for each in given)


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
"""One text or several."""


class Options(BaseModel):
    """A frozen, validated group of options."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, **given: Any) -> None:
        try:
            super().__init__(**given)
        except ValidationError as error:
            raise InputError(" ".join(self._explain(fault) for fault in error.errors())) from None

    @classmethod
    def _explain(cls, fault: Mapping[str, Any]) -> str:
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if not fault["loc"]:
            return str(reason)
        name = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            return f"There is no option {name!r} here. The options are: {', '.join(cls.model_fields)}."
        if fault["type"].startswith("date_"):
            reason = "write a day as YYYY-MM-DD"
        elif str(fault["input"]).endswith("%"):
            reason = "write a share as a number, such as 0.05 for 5%"
        return f"{name} cannot be {fault['input']!r}: {reason}."

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The entries of `given` that belong to this group."""
        return {name: value for name, value in given.items() if name in cls.model_fields}

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        defaults = {name: field.default for name, field in type(self).model_fields.items()}
        return {
            name: value
            for name, value in self
            if (value is not None if defaults[name] is None else value != defaults[name])
        }

    def but(self, **changes: Any) -> Self:
        return type(self)(**{**{name: getattr(self, name) for name in self.model_fields_set}, **changes})
