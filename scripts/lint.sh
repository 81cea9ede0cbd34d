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

# clang-tidy takes the batches that the build compiles, so that it reads the headers once for each.
sources=$({ grep '\.cpp$' <<<"$all" || true; } | sed "s|^|$PWD/|")
[ -n "$sources" ] || exit 0
mapfile -t batches < <(sed -nE 's|^ *"file": "(.*/Unity/.*)",?$|\1|p' build/compile_commands.json)
batched=$(sed -nE 's/^#include "(.*)"$/\1/p' /dev/null "${batches[@]}")
# Kernels that poolcheck itself compiles have no command of their own, and need its header.
{ grep -lFf <(echo "$sources") /dev/null "${batches[@]}" || true; grep -vxF "$batched" <<<"$sources" || true; } |
  xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build --quiet "--extra-arg=-I$PWD/include"
