# The experiment that `dvc repro` runs. docs/settings.md describes every setting.
# An empty setting takes the profile's value, which `aes-irt scorers` shows.

profile: cpu  # quick, cpu or paper
seed: 0
jobs:  # worker processes; empty is one per core, as far as memory goes
target: ratings  # what scorers learn: the mean of the individual `ratings` where given, or the `score`
language: auto  # english, or other to leave out the English-only features

groups:  # columns to check fairness by, such as [gender, grade]; no scorer sees them
limits:  # the report flags what misses them
  qwk: 0.70
  drop: 0.10
  smd: 0.15
  subgroup: 0.10
  small_group: 100

data:
  folder: data/asap  # DVC watches it; the three paths below lie inside it
  essays: training_set_rel3.tsv
  folds: folds  # empty for seeded, stratified folds
  prompt_texts:
  n_folds: 5
  prompts:  # such as [1, 2]; empty for all
  scales:
  pool: false
  keep_together:
  columns:
    id:
    text:
    score:
    prompt:
    raters:

# A stage for each. Delete an entry to leave it out.
scorers:
  ease_svr:
    all_features:
    candidates:
    selected:
  ease_blrr:
    all_features:
    candidates:
    selected:
  xgboost:
    trees:
    learning_rate:
    depth:
    gamma:
    subsample:
    stems:
    patience:
  char_ngrams:
    longest:
    vocabulary:
  lstm:
    vectors:
    vocabulary:
    embedding_size:
    units:
    length_term:
    dropout:
    networks:
    epochs:
    batch_size:
    optimiser:
    learning_rate:
    device:
    precision:
  skipflow:
    vectors:
    vocabulary:
    embedding_size:
    units:
    length_term:
    dropout:
    networks:
    epochs:
    batch_size:
    optimiser:
    learning_rate:
    device:
    precision:
    width:
    slices:
  bert_features:
    encoder:
    layers:
    window:
    fine_tune:
    epochs:
    batch_size:
    learning_rate:
    device:
    precision:

# Your own scorers, or predictions made elsewhere (docs/plugins.md). Replace the {} with entries such as
#   mine: {file: examples/length_and_words.py, alpha: 2}
plugins: {}

methods:
  mean: {}
  voting: {}
  mfrm:
    fit: mode  # or nuts
  gmfrm:
    fit: mode
  hrm:
    fit: mode
  lr_gmfrm:
    fit: mode
    decision: qwk  # or likeliest
  best_scaled: {}
  mean_scaled: {}
  stacking_scaled: {}
