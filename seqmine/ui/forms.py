"""Controls made from the options' own labels, help, defaults and limits.

The saved settings are the truth and a control only shows them. So a value outlives page switches and reloads, and
changing a setting in code moves its control.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, get_args, get_origin

import streamlit as st

from seqmine.options.base import Options
from seqmine.ui.text import plain

Settings = dict[str, Any]


def bound(widget: Callable[..., Any], key: str, value: Any, write: Callable[[Any], object], /, **options: Any) -> None:
    """Draw a widget that shows `value` and hands any new one to `write`."""
    # The value is sent on every run, since a widget in a closed popover, or in a run that was cut short, misses it.
    # That would jolt a slider while it is dragged, so a slider gets the value as its default instead.
    is_slider = widget in (st.slider, st.select_slider)
    if not is_slider or st.session_state.get(key, value) != value:
        st.session_state[key] = value
    options |= {"value": value} if is_slider else {}
    widget(key=key, on_change=lambda: write(st.session_state[key]), **options)


def _lines(text: str | None) -> list[str]:
    return [line.strip() for line in (text or "").splitlines() if line.strip()]


@dataclass(frozen=True)
class Form:
    """The controls for one group of options."""

    name: str
    model: type[Options]
    values: Mapping[str, Any]  # the options that were set
    write: Callable[[Settings], object]
    suggested: Mapping[str, Any] = field(default_factory=dict)  # shown for an option that was not set

    def __getitem__(self, option: str) -> Any:
        return self.values.get(option, self.suggested.get(option, self.model.model_fields[option].default))

    def _draw(
        self,
        widget: Callable[..., Any],
        option: str,
        shown: Any,
        stored: Callable[[Any], Any] = lambda value: value,
        /,
        **options: Any,
    ) -> None:
        about = self.model.model_fields[option]
        options = {"label": about.title, "help": plain(about.description)} | options
        bound(widget, f"{self.name}-{option}", shown, lambda value: self.write({option: stored(value)}), **options)

    def _limits(self, option: str) -> tuple[Any, ...]:
        rules = self.model.model_fields[option].metadata
        return tuple(next((getattr(rule, end) for rule in rules if hasattr(rule, end)), None) for end in ("ge", "le"))

    def control(self, option: str, **options: Any) -> None:
        """The control that suits the option's type."""
        about, value = self.model.model_fields[option], self[option]
        kinds = get_args(about.annotation) if type(None) in get_args(about.annotation) else (about.annotation,)
        kind = kinds[0]
        if kind is bool:
            self._draw(st.toggle, option, value, **options)
        elif get_origin(kind) is Literal:
            self.choice(option, get_args(kind), **options)
        elif kind in (int, float):
            self._number(option, kind, **options)
        elif kind is date:
            day = date.fromisoformat(str(value)) if value else None
            limits = {"min_value": date(1970, 1, 1), "max_value": date(2200, 1, 1), "format": "YYYY-MM-DD"}
            self._draw(st.date_input, option, day, lambda day: day and str(day), value=None, **limits | options)
        elif get_origin(kind) is tuple:
            options.setdefault("placeholder", "One a line")
            self._draw(st.text_area, option, "\n".join(value), _lines, **options)
        else:
            self._draw(st.text_input, option, value or "", lambda text: text.strip() or about.default, **options)

    def controls(self, *options: str, columns: int = 4) -> None:
        for start in range(0, len(options), columns):
            for column, option in zip(st.columns(columns, vertical_alignment="bottom"), options[start:], strict=False):
                with column:
                    self.control(option)

    def _number(self, option: str, kind: type, **options: Any) -> None:
        default = self.model.model_fields[option].default
        low, high, value = (None if each is None else kind(each) for each in (*self._limits(option), self[option]))
        fixed = {"value": None, "min_value": low, "max_value": high, "placeholder": "Not set"}
        fixed |= {"step": 1} if kind is int else {"step": 0.001 if high == 1 else 1.0, "format": "%g"}
        self._draw(st.number_input, option, value, lambda new: default if new is None else new, **fixed | options)

    def choice(self, option: str, choices: Sequence[Any], **options: Any) -> None:
        """One of these. An option that may be unset can be cleared."""
        value, optional = self[option], self.model.model_fields[option].default is None
        choices = list(dict.fromkeys([*choices, *([] if value is None else [value])]))
        fixed = {"options": choices, "index": None if optional else 0, "placeholder": "Automatic"}
        self._draw(st.selectbox, option, value, **fixed | options)

    def choices(self, option: str, choices: Sequence[str], **options: Any) -> None:
        """Any of these, or of others that the analyst types."""
        value = list(self[option])
        fixed = {"options": list(dict.fromkeys([*choices, *value])), "accept_new_options": True, "placeholder": "Any"}
        self._draw(st.multiselect, option, value, select_all=False, **fixed | options)

    def slider(self, option: str, stops: Sequence[int | None], unset: str = "Auto") -> None:
        """A slider over these stops, which need not be evenly spaced. A value set elsewhere becomes a stop."""
        numbers = sorted({stop for stop in (*stops, self[option]) if stop is not None})
        every = [*([unset] if stops[0] is None else []), *numbers, *([unset] if stops[-1] is None else [])]
        shown = unset if self[option] is None else self[option]
        self._draw(st.select_slider, option, shown, lambda stop: None if stop == unset else stop, options=every)
