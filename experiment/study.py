"""A study is a folder, and `study.toml` says what is in it."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ..stimuli.errors import InputError, unknown
from .blocks import BLOCKS

STUDY_FILE = "study.toml"
_LARGEST_FILE = 1_000_000  # bytes


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        return _match_keys(given, "setting", list(cls.model_fields))


class BlockSettings(_Section):
    clips: int = Field(default=52, ge=2, le=2000)
    examples: int = Field(default=4, ge=2, le=20)


class ReportSettings(_Section):
    models: tuple[str, ...] = ("unsupervised",)
    sweeps: int = Field(default=30, ge=1, le=10_000)


class Settings(_Section):
    """The contents of `study.toml`."""

    format: Literal[1] = 1
    title: str = Field(min_length=1)
    seed: int = Field(ge=0)
    consent: str = Field(min_length=1)
    blocks: dict[str, BlockSettings] = Field(min_length=1)
    report: ReportSettings = Field(default_factory=ReportSettings)

    @field_validator("blocks", mode="before")
    @classmethod
    def _known_blocks(cls, given: Any) -> Any:
        return _match_keys(given, "block", list(BLOCKS))

    def design(self) -> dict[str, Any]:
        """The settings that decide what participants hear, by their names in the file."""
        counts = {
            f"blocks.{name}.{key}": value
            for name, block in self.blocks.items()
            for key, value in block.model_dump().items()
        }
        return {"seed": self.seed, "blocks": ", ".join(self.blocks)} | counts


@dataclass(frozen=True)
class Study:
    folder: Path
    settings: Settings


def study_folder(path: Path | str) -> Path:
    """The folder of a study that is given by its folder or by its file."""
    path = Path(path)
    folder = path.parent if path.name == STUDY_FILE else path
    if not (folder / STUDY_FILE).is_file():
        raise InputError(f"{folder} has no {STUDY_FILE}; start a study with: clonk init {folder}")
    return folder


def load_study(path: Path | str) -> Study:
    file = study_folder(path) / STUDY_FILE
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file} is larger than 1 MB, which no study file needs")
    try:
        text = file.read_text(encoding="utf-8-sig")
        return Study(file.parent, Settings.model_validate(tomllib.loads(text)))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{file}: {_describe(error)}") from None


def init_study(folder: Path | str, template: str = "paper") -> Study:
    """Write a commented study file into `folder`. An existing one is never replaced."""
    shelf = files(__package__) / "study_templates"
    templates = {entry.name.removesuffix(".toml"): entry for entry in shelf.iterdir()}
    if template not in templates:
        raise unknown("template", template, sorted(templates))
    file = Path(folder) / STUDY_FILE
    if file.exists():
        raise InputError(f"{file} already exists; edit it, or name a new folder")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(templates[template].read_bytes())
    return load_study(folder)


def _match_keys(given: Any, kind: str, known: list[str]) -> Any:
    if not isinstance(given, dict):
        return given
    matched: dict[str, Any] = {}
    for key, value in given.items():
        if key.lower() not in known:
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


def _describe(error: ValidationError) -> str:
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
    return f"{where} {first['msg'].removeprefix('Input ')}; it is {first['input']!r:.60}"
