"""A study is a folder, and `study.toml` says what is in it."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from ..stimuli.bank import mesh_digest
from ..stimuli.errors import InputError, unknown
from ..stimuli.prior import Prior
from .blocks import BLOCKS, Block
from .scene import MaterialSettings, SceneSettings, scene_prior
from .sections import Section, describe, match_keys

STUDY_FILE = "study.toml"
_LARGEST_FILE = 1_000_000  # bytes


class BlockSettings(Section):
    clips: int = Field(default=52, ge=2, le=2000)
    examples: int = Field(default=4, ge=2, le=20)


class ReportSettings(Section):
    models: tuple[str, ...] = ("unsupervised",)
    sweeps: int = Field(default=30, ge=1, le=10_000)


class Settings(Section):
    """The contents of `study.toml`."""

    format: Literal[1] = 1
    title: str = Field(min_length=1)
    seed: int = Field(ge=0)
    consent: str = Field(min_length=1)
    blocks: dict[str, BlockSettings] = Field(min_length=1)
    scene: SceneSettings = Field(default_factory=SceneSettings)
    materials: dict[str, MaterialSettings] = Field(default_factory=dict)
    report: ReportSettings = Field(default_factory=ReportSettings)

    @field_validator("blocks", mode="before")
    @classmethod
    def _known_blocks(cls, given: Any) -> Any:
        return match_keys(given, "block", list(BLOCKS))

    @field_validator("materials", mode="before")
    @classmethod
    def _plain_names(cls, given: Any) -> Any:
        # The names become answers, and so cells of exported tables.
        for name in given if isinstance(given, dict) else ():
            if not re.fullmatch(r"[^\W\d_][\w -]{0,39}", name):
                raise InputError(f"name the material {name!r} with letters, digits and spaces")
        return match_keys(given, "material", None)


@dataclass(frozen=True)
class Study:
    folder: Path
    settings: Settings
    prior: Prior

    def blocks(self) -> dict[str, Block]:
        return {name: BLOCKS[name](self.prior) for name in self.settings.blocks}

    def scene(self) -> dict[str, Any]:
        """How the scene differs from the paper's, by the names in the file."""
        chosen = self.settings.model_dump(
            mode="json", include={"scene", "materials"}, exclude_defaults=True
        )
        meshes = {name: shape.mesh for name, shape in self.prior.shapes.items() if shape.mesh}
        return _flat(chosen) | {f"the digest of {n}": mesh_digest(m) for n, m in meshes.items()}

    def design(self) -> dict[str, Any]:
        """The settings that decide what participants hear."""
        chosen = self.settings.model_dump(include={"seed", "blocks"})
        return {"blocks": ", ".join(self.settings.blocks)} | _flat(chosen) | self.scene()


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
        settings = Settings.model_validate(tomllib.loads(text))
        prior = scene_prior(
            settings.scene, settings.materials, file.parent, "shape" in settings.blocks
        )
        if "material" in settings.blocks and len(prior.materials) < 2:
            raise InputError("the material block needs at least two of scene.materials")
        return Study(file.parent, settings, prior)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{file}: {describe(error)}") from None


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


def _flat(sections: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in sorted(sections.items()):
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
