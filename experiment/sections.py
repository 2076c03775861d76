"""Sections of a study file: keys in any case, and mistakes described in one line."""

import re
from collections.abc import Callable
from typing import Any, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..stimuli.errors import InputError, unknown

_WANTED = {
    "tuple_type": "a list, in square brackets",
    "model_type": "a [section]",
    "dict_type": "a [section]",
}


class UnknownKey(InputError):
    def __init__(self, key: str, known: list[str]) -> None:
        super().__init__(str(unknown("setting", key, known)))
        self.key = key.lower()


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        return match_keys(given, "setting", list(cls.model_fields))

    @field_validator("*", mode="before")
    @classmethod
    def _no_switch_for_a_number(cls, given: Any, field: ValidationInfo) -> Any:
        """Otherwise `reverberation = true` would quietly be a reverberation of 1 s."""
        declared = cls.model_fields[str(field.field_name)]
        is_switch = bool in (declared.annotation, *get_args(declared.annotation))
        if isinstance(given, bool) and not is_switch and (given or declared.default != 0):
            raise InputError(f"{str(given).lower()} is no value here; give one, or remove the line")
        return given


def match_keys(given: Any, kind: str, known: list[str] | None) -> Any:
    if not isinstance(given, dict):
        return given
    matched: dict[str, Any] = {}
    spellings = {_letters(name): name for name in known or ()}
    for typed, value in given.items():
        if known is not None and _letters(typed) not in spellings:
            raise UnknownKey(typed, known)
        key = spellings.get(_letters(typed), typed.lower())
        if key in matched:
            earlier = matched[key]
            # To TOML, [Blocks.shape] and [blocks.height] are parts of two different sections.
            parts = isinstance(earlier, dict) and isinstance(value, dict)
            if not parts or earlier.keys() & value:
                raise InputError(f"the {kind} {key!r} is given twice; keep one")
            value = earlier | value
        matched[key] = value
    return matched


def describe(error: ValidationError, homes: Callable[[str], list[str]]) -> str:
    """`homes` names the sections that have a key, where "" is the top of the file."""
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    if first["type"] == "value_error":
        cause = first["ctx"]["error"]
        elsewhere = homes(cause.key) if isinstance(cause, UnknownKey) else []
        if elsewhere and where not in elsewhere:
            places = (
                f"under [{home}]" if home else "above the first section" for home in elsewhere
            )
            cause = f"{cause.key} is out of place; it belongs {' or '.join(places)}"
        is_section = isinstance(first["input"], dict)
        return f"{where and (f'in [{where}], ' if is_section else f'{where}: ')}{cause}"
    if first["type"] == "too_long" and isinstance(first["input"], list):
        numbers = all(isinstance(item, int) for item in first["input"])
        fix = "write decimals with a point, as in 0.5" if numbers else "remove some"
        return f"{where} has more than {first['ctx']['max_length']} items; {fix}"
    if first["type"] == "missing" and isinstance(first["loc"][-1], int):
        return f"{where.rpartition('.')[0]} has too few items; it is {first['input']!r:.60}"
    if first["type"] == "missing":
        return f"{where} is missing; add it"
    if first["type"] in _WANTED:
        return f"{where} should be {_WANTED[first['type']]}"
    wanted = first["msg"][max(first["msg"].find("should"), 0) :]
    example = ", written as 1234.5" if first["type"] in ("float_parsing", "decimal_parsing") else ""
    return f"{where} {wanted.partition(', unable')[0]}{example}; it is {first['input']!r:.60}"


def _letters(key: str) -> str:
    """The same for per_participant, per-participant and perParticipant."""
    return re.sub(r"[\s_-]", "", key.lower())
