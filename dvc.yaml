# Settings are in params.yaml. Each stage lists the code that it imports, so that an edit reruns it.
stages:
  # Of a missing dependency DVC says only that it is missing. This stage goes first, and says where to get it.
  locate:
    cmd: aes-irt stage locate
    params: [data]
    outs:
      - work/essays_path.txt

  prepare:
    cmd: aes-irt stage prepare
    params: [data, seed, groups]
    deps:
      - work/essays_path.txt
      - ${data.folder}
      - pipeline/data
      - pipeline/params.py
      - pipeline/stages/prepare.py
      - pipeline/stages/workspace.py
      - pipeline/logbook.py
    outs:
      - work/prepared
      - work/test_labels.parquet
      - work/groups.parquet
      - work/logs/prepare.json

  train:
    foreach: ${scorers}
    do:
      cmd: aes-irt stage train ${key}
      params:
        - profile
        - seed
        - target
        - language
        - scorers.${key}
      deps:
        - work/prepared
        - aes_models
        - pipeline/data/wording.py
        - pipeline/profiles.py
        - pipeline/settings.py
        - pipeline/running
        - pipeline/fitting
        - pipeline/stages/train.py
        - pipeline/stages/workspace.py
        - pipeline/logbook.py
      outs:
        - work/predictions/${key}.parquet
        - work/logs/train-${key}.json

  plugin:
    foreach: ${plugins}
    do:
      cmd: aes-irt stage train ${key}
      params:
        - seed
        - language
        - plugins.${key}
      deps:
        - ${item.file}
        - work/prepared
        - aes_models
        - pipeline/data
        - pipeline/profiles.py
        - pipeline/settings.py
        - pipeline/running
        - pipeline/fitting
        - pipeline/stages/train.py
        - pipeline/stages/workspace.py
        - pipeline/logbook.py
      outs:
        - work/predictions/${key}.parquet
        - work/logs/train-${key}.json

  integrate:
    foreach: ${methods}
    do:
      cmd: aes-irt stage integrate ${key}
      params:
        - seed
        - scorers
        - plugins
        - methods.${key}
      deps:
        - work/prepared
        - work/predictions
        - irt
        - stan
        - pipeline/data/scale.py
        - pipeline/integration
        - pipeline/settings.py
        - pipeline/running
        - pipeline/stages/integrate.py
        - pipeline/stages/workspace.py
        - pipeline/logbook.py
      outs:
        - work/scores/${key}.parquet
        - work/fits/${key}.parquet
        - work/logs/integrate-${key}.json

  evaluate:
    cmd: aes-irt stage evaluate
    params: [profile, seed, target, language, scorers, plugins, methods, limits]
    deps:
      - work/prepared
      - work/test_labels.parquet
      - work/predictions
      - work/scores
      - work/fits
      - work/groups.parquet
      - work/logs
      - aes_models
      - irt
      - pipeline/cli/stages.py
      - pipeline/csv_file.py
      - pipeline/data
      - pipeline/escaping.py
      - pipeline/evaluation
      - pipeline/running
      - pipeline/report
      - pipeline/stages/evaluate.py
      - pipeline/stages/features.py
      - pipeline/fitting/languages.py
      - pipeline/stages/workspace.py
      - pipeline/logbook.py
    outs:
      - results/scores.csv
      - results/predictions.csv
      - results/metrics.csv
      - results/averages.csv
      - results/differences.csv
      - results/fairness.csv
      - results/calibration.csv
      - results/review.csv
      - results/report.html
      - results/qwk.md
      - results/qwk.tex
    metrics:
      - results/metrics.json

plots:
  - Mean QWK:
      template: bar_horizontal_sorted
      x: qwk
      y:
        results/averages.csv: method
  - QWK by the share sent to people:
      x: share
      y:
        results/review.csv: [qwk, qwk_at_random]
  - Calibration:
      template: scatter
      x: claimed
      y:
        results/calibration.csv: observed
