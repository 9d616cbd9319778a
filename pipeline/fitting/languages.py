"""Which prompts' essays are English, and what changes for those that are not."""

import logging
from collections.abc import Mapping
from typing import Any

import pandas as pd

from aes_models.text.language import is_english
from pipeline.data.wording import listed, natural_order
from pipeline.settings import Settings

logger = logging.getLogger(__name__)

MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


def english_by_prompt(essays: pd.DataFrame, settings: Settings) -> dict[str, bool]:
    """`essays` has a `prompt` and a `text` for each essay."""
    return {
        str(prompt): is_english(texts.unique().tolist())
        if settings.language == "auto"
        else settings.language == "english"
        for prompt, texts in essays.groupby("prompt")["text"]
    }


def scorer_by_prompt(name: str, settings: Settings, english: Mapping[str, bool]) -> dict[str, Any]:
    """The unfitted scorer for each prompt. Prompts of one kind share the object."""
    by_kind = {kind: settings.scorer(name) for kind in set(english.values())}
    if False in by_kind and "english" in (given := by_kind[False].get_params()):
        changes: dict[str, Any] = {"english": False}
        if "encoder" in given and "encoder" not in settings.scorers[name]:
            changes["encoder"] = MULTILINGUAL_ENCODER
        elif "reader" in given and by_kind[False].reads_default_encoder():
            changes["reader"] = {"encoder": MULTILINGUAL_ENCODER}
        by_kind[False].set_params(**changes)
        logger.info(
            "%s: the essays of prompt %s are not English, so English-only features are left out%s.",
            name,
            listed(natural_order(prompt for prompt in english if not english[prompt])),
            f" and the encoder is {MULTILINGUAL_ENCODER}" if len(changes) > 1 else "",
        )
    return {prompt: by_kind[kind] for prompt, kind in english.items()}
