"""The contents of `study.toml`."""

from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..stimuli.errors import InputError, unknown
from ..stimuli.scenes import SCENES
from .box_scene import BoxSettings
from .drop_scene import DropSettings
from .plain_scene import plain_settings
from .scene import MaterialSettings, SceneSettings
from .sections import Section, match_keys

SCENE_SETTINGS: dict[str, type[SceneSettings]] = {"drop": DropSettings, "box": BoxSettings}
MOST_OPTIONS = 14


def plain_name(name: str) -> str:
    """Names become cells and headers of exported tables, so none may start a formula."""
    if not (0 < len(name) <= 80 and name.isprintable()) or name[0] in "=+-@ ":
        raise InputError(
            f"the name {name!r} must have 1 to 80 characters, and not start with = + - or @"
        )
    return name


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise InputError("each must be listed once")
    return names


Lower = BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given)
Upper = BeforeValidator(lambda given: given.strip().upper() if isinstance(given, str) else given)
Options = Annotated[
    tuple[Annotated[str, AfterValidator(plain_name)], ...], AfterValidator(_distinct)
]
Money = Annotated[Decimal, Field(ge=0, le=500, decimal_places=2)]


class BlockSettings(Section):
    clips: int = Field(default=52, ge=2, le=2000)
    examples: int = Field(default=4, ge=2, le=20)
    per_participant: int | None = Field(default=None, ge=1)
    instructions: str = ""  # Markdown
    # A task of the experimenter's own:
    question: str = ""
    latent: Annotated[str, Lower] | None = None
    options: Options = Field(default=(), max_length=MOST_OPTIONS)
    boundaries: tuple[float, ...] = ()
    recordings: str = ""  # a folder of folders, or a table
    label_column: str = "label"  # of that table

    @model_validator(mode="after")
    def _enough_clips(self) -> "BlockSettings":
        if (self.per_participant or 0) > self.clips:
            raise InputError(f"per_participant cannot be more than the {self.clips} clips")
        return self


class AssignmentSettings(Section):
    participants: int | None = Field(default=None, ge=1, le=100_000)
    blocks: Annotated[Literal["within", "between"], Lower] = "within"
    idle_minutes: float = Field(default=15, gt=0, le=10_000)


class QualitySettings(Section):
    headphones: Annotated[
        tuple[Annotated[Literal["huggins", "antiphase"], Lower], ...], AfterValidator(_distinct)
    ] = ()
    catch_trials: int = Field(default=0, ge=0, le=20)  # in each block


class ExclusionSettings(Section):
    max_missed_catches: int | None = Field(default=None, ge=0)
    max_focus_losses: int | None = Field(default=None, ge=0)
    min_median_rt_ms: int | None = Field(default=None, ge=0)
    observers: tuple[Annotated[str, Lower], ...] = ()


class QuestionSettings(Section):
    question: str = Field(min_length=1)
    options: Annotated[
        tuple[Annotated[str, Field(min_length=1)], ...], AfterValidator(_distinct)
    ] = ()  # none for free text


class RecruitSettings(Section):
    service: Annotated[str, Lower] = "link"
    url: str = ""  # where participants reach the study
    description: str = "Listen to short sounds and answer questions about them. Needs headphones."
    minutes: int | None = Field(default=None, ge=1, le=300)
    currency: Annotated[Literal["USD", "GBP"], Upper] = "USD"
    reward: Money = Decimal(0)
    bonus: Money = Decimal(0)
    bonus_per_correct: Annotated[Decimal, Field(ge=0, le=5)] = Decimal(0)
    min_approval_percent: int = Field(default=95, ge=0, le=100)
    min_approved: int = Field(default=0, ge=0)
    countries: tuple[Annotated[str, Field(pattern="^[A-Z]{2}$"), Upper], ...] = ()
    endpoint: str = ""  # of the service's API
    submit_to: str = ""  # a host besides MTurk's own that may take submissions

    @field_validator("endpoint")
    @classmethod
    def _an_address(cls, given: str) -> str:
        if given and not given.lower().startswith(("https://", "http://")):
            raise InputError(f"{given!r} is no address; start it with https://")
        return given


class ReportSettings(Section):
    models: tuple[str, ...] = ()  # if left out, the scene's
    sweeps: int = Field(default=30, ge=1, le=10_000)


class Settings(Section):
    format: Annotated[Literal[1], BeforeValidator(lambda given: 1 if given == "1" else given)] = 1
    title: str = Field(min_length=1, max_length=120)
    seed: int = Field(ge=0)
    consent: str = Field(min_length=1)  # Markdown
    database: str = ""
    scene: SerializeAsAny[SceneSettings] = Field(default_factory=DropSettings)
    blocks: dict[str, BlockSettings] = Field(min_length=1, max_length=30)
    materials: dict[str, MaterialSettings] = Field(default_factory=dict)
    assignment: AssignmentSettings = Field(default_factory=AssignmentSettings)
    quality: QualitySettings = Field(default_factory=QualitySettings)
    exclude: ExclusionSettings = Field(default_factory=ExclusionSettings)
    questionnaire: dict[str, QuestionSettings] = Field(default_factory=dict, max_length=20)
    recruit: RecruitSettings = Field(default_factory=RecruitSettings)
    report: ReportSettings = Field(default_factory=ReportSettings, validate_default=True)

    @field_validator("blocks", "materials", "questionnaire", mode="before")
    @classmethod
    def _plain_names(cls, given: Any) -> Any:
        for name in given if isinstance(given, dict) else ():
            plain_name(name)
        return match_keys(given, "name", None)

    @field_validator("scene", mode="before")
    @classmethod
    def _of_its_kind(cls, given: Any) -> SceneSettings:
        if not isinstance(given, dict):
            return DropSettings.model_validate(given)
        given = match_keys(given, "setting", None)
        if (kind := str(given.get("kind", "drop")).lower()) not in SCENES:
            raise unknown("kind", kind, SCENES)
        section = SCENE_SETTINGS.get(kind) or plain_settings(SCENES[kind])
        return section.model_validate(given | {"kind": kind})

    @field_validator("report")
    @classmethod
    def _usual_models(cls, report: ReportSettings, others: ValidationInfo) -> ReportSettings:
        if "models" in report.model_fields_set or "scene" not in others.data:
            return report
        return report.model_copy(update={"models": others.data["scene"].models})

    @field_validator("blocks")
    @classmethod
    def _known_or_defined(
        cls, blocks: dict[str, BlockSettings], others: ValidationInfo
    ) -> dict[str, BlockSettings]:
        if (scene := others.data.get("scene")) is None:
            return blocks  # the scene's own mistake is reported
        built_in = {name: kind for kind, known in SCENE_SETTINGS.items() for name in known.blocks}
        for name, block in blocks.items():
            own = (
                block.question
                or block.latent
                or block.recordings
                or block.options
                or block.boundaries
            )
            if not own and built_in.get(name, scene.kind) != scene.kind:
                raise InputError(f'{name} needs kind = "{built_in[name]}" under [scene]')
            if not own and name not in scene.blocks:
                built = (
                    f"{unknown('block', name, scene.blocks)}, or" if scene.blocks else f"{name}:"
                )
                raise InputError(f"{built} give it a question")
            if own and (name in built_in or name.startswith(("shape-", "balls-"))):
                raise InputError(f"{name} is built in; give your own task another name")
            if own and not (block.question and bool(block.latent) != bool(block.recordings)):
                raise InputError(f"{name} needs a question, and either a latent or recordings")
        return blocks


def homes(key: str) -> list[str]:
    """The sections in which `key` is a setting, where "" is the top of the file."""
    sections: list[tuple[str, Any]] = [("scene", scene) for scene in SCENE_SETTINGS.values()]
    for name, field in Settings.model_fields.items():
        named = get_args(field.annotation)  # of a dict of sections
        sections.append((f"{name}.NAME", named[-1]) if named else (name, field.annotation))
    found = (
        name
        for name, kind in [("", Settings), *sections]
        if key in getattr(kind, "model_fields", ())
    )
    return list(dict.fromkeys(found))
