"""What the user says about the data."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, field_validator

from pipeline.data.scale import Scale

EVERY_PROMPT = "*"

# "1:5:0.5" for every prompt, {"8": "0:60"} for one, or the command line's ["1:6", "8=0:60"].
ScaleDeclaration = str | list[str] | dict[str, str] | None


def declared_scales(declaration: ScaleDeclaration) -> dict[str, Scale]:
    """Scales by prompt. The one under `EVERY_PROMPT` serves the prompts that aren't named."""
    if isinstance(declaration, dict):
        pairs = [(str(prompt), text) for prompt, text in declaration.items()]
    else:
        entries = [declaration] if isinstance(declaration, str) else declaration or []
        pairs = [entry.rpartition("=")[::2] for entry in entries]
    scales = {prompt.strip() or EVERY_PROMPT: Scale.parse(text) for prompt, text in pairs}
    if len(scales) < len(pairs):
        raise ValueError("one name has two scales: give one for all, and the others as NAME=LOW:HIGH")
    return scales


class _Settings(BaseModel):
    # YAML hands over prompts and columns called 1 or 2 as numbers.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Columns(_Settings):
    """The user's names for the columns. None stands for the usual name, or for ASAP's in an ASAP file."""

    id: str | None = None  # essay_id
    text: str | None = None  # text or essay
    score: str | None = None  # score; in a table of predictions, human
    prompt: str | None = None  # prompt; without it there is one prompt
    raters: list[str] | None = None  # rater1, rater2, ...; an empty list ignores them
    rater: str | None = None  # rater, in a separate table of ratings


class DataSettings(_Settings):
    """Where the essays are and how to read and split them."""

    essays: Path
    folds: Path | None = None
    n_folds: int = Field(default=5, ge=3)
    columns: Columns = Columns()
    prompts: list[str] | None = Field(default=None, min_length=1)
    scales: ScaleDeclaration = None
    prompt_texts: Path | None = None
    pool: bool = False
    keep_together: str | None = None

    @field_validator("scales", mode="before")
    @classmethod
    def _check_scales(cls, value: ScaleDeclaration) -> ScaleDeclaration:
        texts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        if value is not None and not all(isinstance(text, str) for text in texts):
            raise ValueError('write each scale in quotes, as "1:5": YAML reads a bare 1:5 as the number 65')
        declared_scales(value)
        return value
