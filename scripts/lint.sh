#!/usr/bin/env bash
# Checks formatting, lints and type-checks: the given files, or all. --fix formats them instead.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh lint
PATH=$PWD/.deps/env/bin:$PATH

fix=false
if [ "${1:-}" = --fix ]; then fix=true; shift; fi
all=$(git ls-files --cached --others --exclude-standard -- "$@")
# each PATTERN COMMAND...: runs the command on the files that match.
each() { { grep -E "$1" <<<"$all" || true; } | xargs -r -d '\n' "${@:2}"; }

if $fix; then
  each '\.(c|h|cpp|hpp|cu|cuh)$' clang-format -i
  each '\.py$' ruff format --quiet
  exit
fi
each '\.(c|h|cpp|hpp|cu|cuh)$' clang-format --dry-run --Werror
each '\.py$' ruff format --check --quiet
each '\.py$' ruff check --quiet
all=$(grep -v '^tests/' <<<"$all" || true) each '\.py$' mypy

# The real build compiles files in batches, and clang-tidy needs a command for each.
cmake --preset default -B build/lint -DPOOLCHECK_UNITY=OFF --log-level=WARNING >/dev/null
cached() { sed -n "s/^$1:[A-Z]*=//p" build/lint/CMakeCache.txt; }
# A precompiled header serves only files with its own settings.
settings=(-O0 -fPIC -pthread)

# tidy HEADER FILES: lints the files, with that third-party header precompiled if one is named.
tidy() {
  grep -q '\.cpp$' <<<"$2" || return 0
  # Kernels that poolcheck itself compiles have no command of their own, and need its header.
  local flags=("${settings[@]}" "-I$PWD/include") pch=$PWD/build/lint/${1//\//_}.pch
  if [ -n "$1" ]; then
    echo "#include <$1>" >"${pch%.pch}"
    # -ccc-install-dir finds the standard library of the build's compiler, as clang-tidy does.
    clang++-22 -ccc-install-dir "$(dirname "$(cached CMAKE_CXX_COMPILER)")" -std=c++20 "${settings[@]}" \
      -idirafter "$PWD/.deps/env/include" -idirafter "$(cached TORCH_INCLUDE_DIR)" -fpch-instantiate-templates \
      -x c++-header "${pch%.pch}" -o "$pch"
    flags+=(-include-pch "$pch")
  fi
  all=$2 each '\.cpp$' -n 1 -P "$(nproc)" clang-tidy -p build/lint --quiet "${flags[@]/#/--extra-arg=}"
}

# Reading LibTorch's or the JSON library's headers takes a third of the time of a file that has them.
mentioning() { all=$2 each '\.cpp$' grep -lE "$1" || true; }
without() { grep -vxF -- "$1" <<<"$2" || true; }
with_torch=$(mentioning '^#include <ATen/' "$all")
rest=$(without "$with_torch" "$all")
with_json=$(mentioning '^#include "(base/json|report/fields)\.hpp"' "$rest")
status=0
tidy ATen/core/Tensor.h "$with_torch" || status=1
tidy nlohmann/json.hpp "$with_json" || status=1
tidy '' "$(without "$with_json" "$rest")" || status=1
exit $status
