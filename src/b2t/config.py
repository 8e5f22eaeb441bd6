"""The validated settings. Their defaults, with comments, are in config/config.yaml."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from b2t.errors import some

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
AUDITED = "audited"  # As a backbone: the data set's classifier up to its last layer.


def _name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text):
        raise ValueError("names become folders: use letters, digits, '_', '.' and '-'")
    if text in ("embeddings", "finetuned", "unpacked", AUDITED):
        raise ValueError("b2t uses a folder of that name itself")
    return text


def _template(text: str) -> str:
    if text.count("{}") != 1:
        raise ValueError("a template needs exactly one {}")
    return text


Name = Annotated[str, AfterValidator(_name)]
Template = Annotated[str, AfterValidator(_template)]
Columns = dict[Literal["image", "label", "prediction", "split", "group", "caption"], str]
Mode = Literal["balance", "eliminate"]
Share = Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    def params(self, *keys: str) -> dict[str, Any]:
        """Plain values, which Snakemake compares between runs; all of them by default."""
        return self.model_dump(mode="json", include=set(keys) or None)


class Runtime(Section):
    store: Path
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]
    precision: Literal["auto", "float32", "bfloat16", "float16"]
    flush_seconds: NonNegativeFloat


class Download(Section):
    url: str
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")] | None = None
    md5: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")] | None = None
    folder: Name | None = None  # In resources/; by default the data set's name.
    retries: NonNegativeInt = 3

    @model_validator(mode="after")
    def _can_be_verified(self) -> Self:
        if not (self.sha256 or self.md5):
            raise ValueError("give the archive's 'sha256' or 'md5'")
        return self


class Source(Section):
    """Where a data set's images are and how they are laid out."""

    layout: Literal[
        "folders", "table", "parquet", "waterbirds", "celeba", "imagenet", "dollar_street"
    ]
    root: Path
    table: Path | None = None
    columns: Columns = {}  # The headers of `table` and of predictions files.
    target: str | None = None
    attribute: str | None = None
    max_train_images: PositiveInt | None = None
    unpack_to: Path | None = None
    corruption: Literal["snow", "noise", "blur"] | None = None
    origin: str = ""  # Where to get the images, said if they are missing.

    @model_validator(mode="after")
    def _has_what_the_layout_needs(self) -> Self:
        needed = {"table": "table", "celeba": "target"}.get(self.layout)
        if needed and getattr(self, needed) is None:
            raise ValueError(f"layout {self.layout} needs '{needed}'")
        return self


class Published(Section):
    """Lists that the paper's authors wrote by hand. Only rows named *_paper use them."""

    prompts: list[Template] = []
    class_names: dict[str, list[str]] = {}
    group_templates: list[Template] = ["{}"]
    groups: dict[str, list[str]] = {}


class Context(Section):
    """A trait that splits every class in two. Without `against`, the other side is its absence."""

    words: Annotated[list[str], Field(min_length=1)]
    against: list[str] = []


class Dataset(Section):
    images: Source
    clean: Source | None = None  # Makes `images` a distribution shift.
    shift_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    classifier: Name = "erm"
    compare: list[Name] = []
    quick: bool = False
    hardest_classes: PositiveInt | None = None
    score_templates: list[Template] = ["a photo of a {}", "{}"]
    download: Download | None = None
    draw: bool = False
    embed: Literal["all", "audited"] = "all"
    report_tables: list[Literal["table1", "table2", "table7", "debiased"]] = []
    contexts: list[Context] | None = None
    training_images: Source | None = None
    class_names: dict[str, str] = {}
    group_names: list[Template] = []
    paper: Published = Published()


class Classifier(Section):
    predictions: Path | None = None
    model: str | None = None
    weights: Path | None = None
    classes: str | None = None
    preprocess: str | dict[str, Any] | None = None
    run_in: Path = Path()
    restrict_classes: bool = False
    backbone: Name = "resnet50"

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.predictions and self.model:
            raise ValueError("give 'predictions' or 'model', not both")
        return self

    @property
    def trained(self) -> bool:
        """With neither predictions nor a model, the workflow fits a head on the backbone."""
        return not (self.predictions or self.model)


class ClipCap(Section):
    clip: str
    tokenizer: str


class Captioning(Section):
    model: str | Annotated[list[str], Field(min_length=1)]
    task_prompt: str | None
    clipcap: ClipCap
    parts: bool
    parts_model: str
    instruction: str
    opening: str
    max_tokens: PositiveInt
    errors_per_class: PositiveInt | Literal["all"]
    correct_per_class: NonNegativeInt | Literal["all"]

    @property
    def captioners(self) -> list[str]:
        return [self.model] if isinstance(self.model, str) else list(dict.fromkeys(self.model))


class Keywords(Section):
    max_words: PositiveInt
    top: PositiveInt
    deduplication: Share


class Scoring(Section):
    clip: Name
    template: Template
    false_discovery_rate: Annotated[float, Field(gt=0, lt=0.5)]
    min_errors: Annotated[int, Field(ge=2)]
    vocabulary: bool
    extra_vocabulary: list[str]
    hypotheses: list[str]


class ZeroShot(Section):
    clip: Name
    max_phrases: PositiveInt
    shift_clips: Annotated[list[Name], Field(min_length=1)]


class Training(Section):
    inverse_penalty: PositiveFloat
    backbones: Annotated[list[str], Field(min_length=1)]
    shrinkages: Annotated[list[PositiveFloat], Field(min_length=1)]
    seeds: PositiveInt


class Groups(Section):
    max_contexts: PositiveInt
    rounds: PositiveInt


class Step(Section):
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    adjustment: NonNegativeFloat = 0


class FineTuning(Section):
    backbone: Name
    epochs: PositiveInt
    batch_size: Annotated[int, Field(ge=2)]
    image_size: PositiveInt
    momentum: NonNegativeFloat
    group_step: PositiveFloat
    erm: Annotated[list[Step], Field(min_length=1)]
    gdro_b2t: Annotated[list[Step], Field(min_length=1)]


class Generation(Section):
    model: str
    images: Annotated[int, Field(ge=2)]
    steps: Annotated[int, Field(ge=1, le=999)]
    guidance: NonNegativeFloat
    size: Annotated[int, Field(gt=0, multiple_of=8)] | None
    safety_checker: bool
    captioner: str | None


class SdScore(Section):
    noise: Literal["clean", "low", "mid", "high"]
    draws: PositiveInt
    scale_latents: bool


class Guidance(Section):
    warmup_steps: NonNegativeInt
    threshold: Annotated[float, Field(ge=0, lt=1)]
    momentum_scale: NonNegativeFloat
    momentum_beta: Annotated[float, Field(ge=0, le=1)]


class Steering(Section):
    top: NonNegativeInt
    keywords: list[str]
    modes: list[Mode]
    scales: dict[Mode, PositiveFloat]
    target_share: Annotated[float, Field(ge=0, le=1)] | None
    retries: NonNegativeInt
    guidance: Guidance


class TinyTraining(Section):
    autoencoder_steps: Annotated[int, Field(ge=20)]
    denoiser_steps: Annotated[int, Field(ge=20)]


class PromptSet(Section):
    prompts: list[Annotated[str, Field(pattern=r"\S")]] = []
    table: Path | None = None
    folder: Path | None = None
    hypotheses: list[str] = []
    report_tables: list[Literal["sd_scores", "figure7"]] = ["sd_scores", "figure7"]
    harmless: bool = False
    train: TinyTraining | None = None
    # Laid over the sections of the same names.
    generation: dict[str, Any] = {}
    sd_score: dict[str, Any] = {}
    steering: dict[str, Any] = {}

    @model_validator(mode="after")
    def _has_prompts(self) -> Self:
        if not (self.prompts or self.table):
            raise ValueError("give 'prompts', or a 'table' with a column named prompt")
        if self.folder and (self.table or len(self.prompts) != 1):
            raise ValueError("a 'folder' of images goes with exactly one of 'prompts'")
        return self


class Settings(Section):
    targets: list[str]
    seed: NonNegativeInt
    shards: PositiveInt
    runtime: Runtime
    encoders: dict[Name, str]
    datasets: dict[Name, Dataset]
    classifiers: dict[Name, Classifier]
    training: Training
    captioning: Captioning
    keywords: Keywords
    scoring: Scoring
    zero_shot: ZeroShot
    groups: Groups
    finetuning: FineTuning
    generation: Generation
    sd_score: SdScore
    steering: Steering
    prompt_sets: dict[Name, PromptSet]

    def of_prompt_set(self, name: str, section: str) -> dict[str, Any]:
        """The params of `generation`, `sd_score` or `steering`, with the set's own values."""
        shared = getattr(self, section)
        own = getattr(self.prompt_sets[name], section)
        try:
            return shared.model_validate(merge(shared.params(), own)).params()
        except ValidationError as error:
            raise ValueError(f"prompt_sets.{name}.{section}: {explain(error)}") from None

    def captioning_of(self, prompt_set: str) -> Captioning:
        own = self.of_prompt_set(prompt_set, "generation")["captioner"]
        return self.captioning.model_copy(update={"model": own} if own else {})

    @model_validator(mode="after")
    def _prompt_sets_are_valid(self) -> Self:
        for name in self.prompt_sets:
            if name in self.datasets:
                raise ValueError(f"{name!r} names both a data set and a prompt set")
            for section in ("generation", "sd_score", "steering"):
                self.of_prompt_set(name, section)
        return self

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        encoders = {"scoring.clip": self.scoring.clip, "zero_shot.clip": self.zero_shot.clip}
        encoders |= {f"classifiers.{k}.backbone": v.backbone for k, v in self.classifiers.items()}
        encoders |= {
            f"training.backbones.{n}": v
            for n, v in enumerate(self.training.backbones)
            if v != AUDITED
        }
        encoders["finetuning.backbone"] = self.finetuning.backbone
        classifiers = {f"datasets.{k}.classifier": v.classifier for k, v in self.datasets.items()}
        encoders |= {
            f"zero_shot.shift_clips.{n}": v for n, v in enumerate(self.zero_shot.shift_clips)
        }
        classifiers |= {
            f"datasets.{key}.compare.{n}": name
            for key, dataset in self.datasets.items()
            for n, name in enumerate(dataset.compare)
        }
        for uses, section in ((encoders, "encoders"), (classifiers, "classifiers")):
            known = getattr(self, section)
            for key, name in uses.items():
                if name not in known:
                    raise ValueError(f"{key}: {name!r} is not among the {section}: {some(known)}")
        return self


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`over` laid on `base`, section by section."""
    merged = dict(base)
    for key, value in over.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = merge(base[key], value) if nested else value
    return merged


def explain(error: ValidationError) -> str:
    """The first fault, in one line."""
    # A misspelt key also makes the right one go missing; the misspelling says more.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
    key = key.removesuffix(".constrained-int")
    if fault["type"] == "extra_forbidden":
        known = {field for section in Section.__subclasses__() for field in section.model_fields}
        typed = str(fault["loc"][-1])
        close = difflib.get_close_matches(typed, known - {typed}, n=1)
        return f"unknown key {key}" + (f" (did you mean {close[0]}?)" if close else "")
    message = fault["msg"].removeprefix("Value error, ")
    given = "" if isinstance(fault["input"], dict) else f" (got {fault['input']!r})"
    return f"{key}: {message}{given}" if key else message
