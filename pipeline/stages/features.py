"""The essays' hand-made features, by which the report says what the scorers respond to."""

import pandas as pd

from aes_models.text.analysis import Analysis
from pipeline.fitting.languages import english_by_prompt
from pipeline.running.text_work import TextWork
from pipeline.settings import Settings
from pipeline.stages.workspace import Workspace, read


def essay_features(scorers: list[str], settings: Settings, work: Workspace) -> pd.DataFrame:
    """By essay id, from the cache. Empty if no scorer reads them: the report alone won't pay for them."""
    fitted_here = (settings.scorer(name) for name in scorers if not settings.outside(name))
    if not any(isinstance(kind, Analysis) for scorer in fitted_here for kind in scorer.representations()):
        return pd.DataFrame()
    essays = read(work.essays).merge(read(work.folds)[["essay_id", "prompt"]].drop_duplicates())
    english, tables = english_by_prompt(essays, settings), []
    for prompt, rows in essays.groupby("prompt"):
        analysis, texts = Analysis(english=english[str(prompt)]), rows["text"].tolist()
        text_work = TextWork([analysis])
        text_work.compute(texts, settings.jobs)
        batches = analysis.in_batches(text_work.attach(texts))
        table = pd.concat(pd.DataFrame([each.features for each in batch]) for batch in batches)
        tables.append(table.set_index(rows["essay_id"]))
    return pd.concat(tables, join="inner")
