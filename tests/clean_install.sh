#!/usr/bin/env bash
# Installs a wheel of this checkout, then its last commit by git, as a new user would: outside the checkout,
# with an empty home. Each must run the demo and a new DVC project.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
mkdir home
export HOME=$folder/home PATH=$folder/venv/bin:$PATH
unset AES_IRT_CACHE CMDSTAN PYTHONPATH XDG_CACHE_HOME HF_HOME
"${PYTHON:-python3}" -m venv venv

pip wheel --quiet --no-deps --wheel-dir . "$checkout"
for package in "$(echo "$folder"/*.whl)[dvc]" "git+file://${checkout// /%20}"; do
  pip install --quiet --constraint "$checkout/constraints.txt" "$package"
  aes-irt demo
  aes-irt init project
  (cd project && dvc repro && test -s results/report.html)
  pip uninstall --quiet --yes aes-irt
  rm -rf demo project
done
