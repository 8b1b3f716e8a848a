# shellcheck shell=bash
# Sourced by .ci/infra and .ci/loadtests: installs their tools in a cache outside the checkout, and lints Python.

: "${VOTUM_BIN:?set it to a built votum}" "${VOTUM_EMULATOR_BIN:?set it to the built emulator example}"
toolbox=${XDG_CACHE_HOME:-$HOME/.cache}/votum-ci
export COSMOS_DISABLE_IMDS=1 PYTHONDONTWRITEBYTECODE=1

# Prints the cache folder for a list of packages, so that changing a version installs afresh.
folder_for() {
  echo "$toolbox/$(cksum <<<"$*" | cut -d' ' -f1)"
}

# Puts conda-forge packages on PATH, and their folder in CONDA_PREFIX.
use_conda() {
  CONDA_PREFIX=$(folder_for "$@")
  if [[ ! -e $CONDA_PREFIX/.complete ]]; then
    rm -rf "$CONDA_PREFIX"
    micromamba create --quiet --yes --prefix "$CONDA_PREFIX" --override-channels --channel conda-forge "$@"
    touch "$CONDA_PREFIX/.complete"
  fi
  export CONDA_PREFIX PATH=$CONDA_PREFIX/bin:$PATH
}

use_pip() {
  local folder
  folder=$(folder_for "$@")
  if [[ ! -e $folder/.complete ]]; then
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
    touch "$folder/.complete"
  fi
  export PATH=$folder/bin:$PATH
}

lint_python() {
  use_pip ruff==0.16.9 mypy==2.3.0
  ruff check --no-cache --isolated --line-length 120 --target-version py311 --select E,F,W,B,UP,SIM,ANN,RUF --ignore ANN401 "$@"
  ruff format --no-cache --isolated --line-length 120 --check "$@"
  mypy --strict --cache-dir "$toolbox/mypy" "$@"
}
