"""Sections of a study file: keys in any case, and mistakes described in one line."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ..stimuli.errors import InputError, unknown


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        return match_keys(given, "setting", list(cls.model_fields))


def match_keys(given: Any, kind: str, known: list[str] | None) -> Any:
    if not isinstance(given, dict):
        return given
    matched: dict[str, Any] = {}
    for key, value in given.items():
        if known is not None and key.lower() not in known:
            raise unknown(kind, key, known)
        earlier = matched.setdefault(key.lower(), value)
        if earlier is not value:
            # To TOML, [Blocks.shape] and [blocks.height] are parts of two different sections.
            if (
                not (isinstance(earlier, dict) and isinstance(value, dict))
                or earlier.keys() & value
            ):
                raise InputError(f"the {kind} {key.lower()!r} is given twice")
            matched[key.lower()] = earlier | value
    return matched


def describe(error: ValidationError) -> str:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    if first["type"] == "value_error":
        return f"{where and f'in [{where}], '}{first['ctx']['error']}"
    if first["type"] == "missing":
        return f"{where} is missing; add it"
    expected = {"tuple_type": "a list, in square brackets", "model_type": "a [section]"}
    expected["dict_type"] = expected["model_type"]
    if first["type"] in expected:
        return f"{where} should be {expected[first['type']]}"
    wanted = first["msg"][max(first["msg"].find("should"), 0) :]
    return f"{where} {wanted}; it is {first['input']!r:.60}"
