"""A study is a folder, and `study.toml` says what is in it."""

import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from ..stimuli.errors import InputError, unknown
from .latent_block import latent_block
from .paths import lookalike
from .recordings_block import Selection, recordings_block, select
from .sections import describe
from .settings import Settings, homes
from .tasks import Block
from .toml_mistakes import explain

STUDY_FILE = "study.toml"
REPORT_PAGE = Path("report", "report.html")
_LARGEST_FILE = 1_000_000  # bytes
_SECONDS_PER_CLIP = 8
_STREAMS = {"example": 1, "test": 2, "catch": 3, "lesson": 4}  # lessons teach the listeners


@dataclass(frozen=True)
class Study:
    folder: Path
    settings: Settings
    prior: Any  # of the scene's own type

    @cached_property
    def blocks(self) -> dict[str, Block]:
        blocks = {}
        for name, chosen in self.settings.blocks.items():
            if chosen.recordings:
                block = recordings_block(name, chosen.question, self._selections[name])
            elif chosen.latent:
                with _in_block(name):
                    block = latent_block(name, chosen, self.prior)
            else:
                block = self.settings.scene.blocks[name](self.prior)
            blocks[name] = replace(block, instructions=chosen.instructions or block.instructions)
        return blocks

    @cached_property
    def _selections(self) -> dict[str, Selection]:
        found: dict[str, Selection] = {}
        for name, chosen in self.settings.blocks.items():
            if chosen.recordings:
                with _in_block(name):
                    rng = self.stream(name, "test")
                    found[name] = select(name, chosen, self.folder, found.values(), rng)
        return found

    def stream(self, block: str, role: str) -> np.random.Generator:
        """Each block and role has its own, so a change to one leaves the others' clips alone."""
        seeds = [self.settings.seed, zlib.crc32(block.encode()), _STREAMS[role]]
        return np.random.default_rng(seeds)

    def minutes(self) -> int:
        """How long taking part should take."""
        settings = self.settings
        catches, checks = settings.quality.catch_trials, len(settings.quality.headphones)
        clips = [
            (b.per_participant or b.clips) + b.examples + catches for b in settings.blocks.values()
        ]
        heard = max(clips) if settings.assignment.blocks == "between" else sum(clips)
        return settings.recruit.minutes or 2 + checks + round(heard * _SECONDS_PER_CLIP / 60)

    def scene(self) -> dict[str, Any]:
        """How the scene differs from the paper's, by the names in the file."""
        own = self.settings.scene.digests(self.prior)
        digests = {f"the digest of {name}": digest for name, digest in own.items()}
        return self._chosen({"scene": True, "materials": True}) | digests

    def design(self) -> dict[str, Any]:
        """The settings that decide what participants hear and can answer. Wording is not one."""
        blocks = self.settings.blocks
        counts = {"seed": True, "blocks": {"__all__": {"clips", "examples"}}}
        rest = {
            "blocks": {"__all__": {"per_participant", "latent", "options", "boundaries"}},
            "assignment": {"blocks"},
            "quality": True,
            "questionnaire": {"__all__": {"options"}},
        }
        recordings = {
            f"the digest of {selection.source}": selection.digest(self.folder)
            for selection in self._selections.values()
        }
        asked = (
            {"questionnaire": ", ".join(self.settings.questionnaire)}
            if self.settings.questionnaire
            else {}
        )
        first = {"blocks": ", ".join(blocks)} | self._chosen(counts, defaults=True) | self.scene()
        return first | self._chosen(rest) | asked | recordings

    def _chosen(self, include: Any, defaults: bool = False) -> dict[str, Any]:
        # Leaving defaults out keeps a stored design valid when a release adds a setting.
        return _flat(
            self.settings.model_dump(mode="json", include=include, exclude_defaults=not defaults)
        )


def study_folder(path: Path | str) -> Path:
    """The folder of a study that is given by its folder or by its file."""
    path = Path(path)
    folder = path.parent if path.name == STUDY_FILE else path
    if not (folder / STUDY_FILE).is_file():
        _refuse_misnamed(folder)
        raise InputError(f"{folder} has no {STUDY_FILE}; start a study with: clonk init {folder}")
    return folder


def load_study(path: Path | str) -> Study:
    file = study_folder(path) / STUDY_FILE
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file} is larger than 1 MB, which no study file needs")
    try:
        text = file.read_text(encoding="utf-8-sig")
        settings = Settings.model_validate(tomllib.loads(text))
        prior = settings.scene.prior(settings.materials, file.parent, settings.blocks)
        study = Study(file.parent, settings, prior)
        _ = study.blocks  # building them checks the experimenter's own
        return study
    except InputError as error:
        cause = str(error)
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text; save it as plain text in UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = explain(error, text)
    except RecursionError:
        cause = "its brackets are nested too deeply; check that each is closed"
    except ValidationError as error:
        cause = describe(error, homes)
    raise InputError(f"{file}: {cause}")


def init_study(folder: Path | str, template: str = "paper") -> Study:
    """Write a commented study file into `folder`. An existing one is never replaced."""
    shelf = files(__package__) / "study_templates"
    templates = {entry.name.removesuffix(".toml"): entry for entry in shelf.iterdir()}
    if template not in templates:
        raise unknown("template", template, sorted(templates))
    file = Path(folder) / STUDY_FILE
    if file.exists():
        raise InputError(f"{file} already exists; edit it, or name a new folder")
    _refuse_misnamed(file.parent)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(templates[template].read_bytes())
    return load_study(folder)


def _refuse_misnamed(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file; a study is a folder that holds {STUDY_FILE}")
    if near := lookalike(folder / STUDY_FILE):
        raise InputError(f"{folder} has {near.name} in place of {STUDY_FILE}; rename it")


@contextmanager
def _in_block(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"in [blocks.{name}], {error}") from None


def _flat(sections: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in sorted(sections.items()):
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
