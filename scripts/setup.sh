#!/usr/bin/env bash
# Installs into .deps/env the groups of environment.yml that this machine lacks, and any named as arguments.
# With --only-libraries, as pip runs it, it installs the small libraries alone.
set -euo pipefail
cd "$(dirname "$0")/.."
env_dir=$PWD/.deps/env
stamp=$env_dir/poolcheck-packages.txt

# Probe the machine itself, not what an earlier set-up added to it.
PATH=$(tr ':' '\n' <<<"$PATH" | grep -vxF "$env_dir/bin" | paste -sd:)

has() { command -v "$1" >/dev/null; }
at_most() { sort -VC <<<"$1"$'\n'"$2"; }
has_cmake() { has cmake && at_most 3.25 "$(cmake --version | grep -om1 '[0-9][0-9.]*')"; }
read -ra compiler <<<"${CXX:-c++}"
has_compiler() { has "${compiler[0]}" && at_most 12 "$("${compiler[@]}" -dumpversion)"; }
has_torch() { has python3 && python3 scripts/find_torch.py >/dev/null; }

client=$(command -v micromamba mamba conda | head -n 1 || true)

oldest_cuda=12.8
pinned_cuda=$(sed -nE 's/.*cuda-version=([0-9.]+).*/\1/p' environment.yml)
cuda=$pinned_cuda

# A driver runs any toolkit of its own major version or an earlier one. The toolkit's libraries
# share a process with PyTorch's, so PyTorch's version is the best choice.
choose_cuda() {
  local driver nvcc toolkit torch=
  driver=$(nvidia-smi 2>/dev/null | sed -nE 's/.*CUDA[A-Z ]* Version *: *([0-9]+\.[0-9]+).*/\1/p' || true)
  [ -n "$driver" ] || return 0
  nvcc=$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)
  toolkit=$("$nvcc" --version 2>/dev/null | sed -nE 's/.*release ([0-9]+\.[0-9]+).*/\1/p' || true)
  if at_most "$oldest_cuda" "${toolkit:-0}" && at_most "${toolkit%.*}" "${driver%.*}"; then return; fi

  if ! at_most "${oldest_cuda%.*}" "${driver%.*}"; then
    echo "warning: the driver serves CUDA $driver, and poolcheck needs one for CUDA 12 to use the GPU." >&2
  elif [ -z "$client" ]; then
    echo "warning: no CUDA toolkit here suits the driver (CUDA $driver), and there is no conda client" >&2
    echo "to install one. poolcheck needs $oldest_cuda or later to use the GPU." >&2
  else
    if has_torch; then torch=$(python3 scripts/find_torch.py --cuda); fi
    cuda=$driver
    if [ -n "$torch" ] && at_most "${torch%.*}" "${driver%.*}"; then cuda=$torch; fi
    at_most "$oldest_cuda" "$cuda" || cuda=$oldest_cuda
    at_most "$cuda" "$pinned_cuda" || cuda=$pinned_cuda
    groups+=(cuda)
  fi
}

groups=()
[ -d .deps/bundle ] && [ ! -d "$env_dir" ] || groups+=(libraries)
if [ "${1:-}" != --only-libraries ]; then
  groups+=("$@")
  has_cmake || groups+=(cmake)
  has ninja || groups+=(ninja)
  has_compiler || groups+=(compiler)
  if [ "${PRESET:-}" != static ]; then
    has_torch || groups+=(torch)
    choose_cuda
  fi
fi
[ ${#groups[@]} -gt 0 ] || exit 0

pattern=$(IFS='|'; echo "${groups[*]}")
mapfile -t packages < <(sed -nE "s/^ *- *([^ ]+) +# *($pattern)\$/\\1/p" environment.yml |
  sed -E "/^cuda-/s/=.*/=$cuda/")
if [ -f "$stamp" ] && ! printf '%s\n' "${packages[@]}" | grep -qvxFf "$stamp"; then exit 0; fi

if [ -z "$client" ]; then
  echo "error: this machine lacks: ${groups[*]}. Install micromamba, mamba or conda, or, on an offline" >&2
  echo "host, copy in the .deps/bundle folder that 'make bundle' leaves on a connected machine." >&2
  exit 3
fi
[ -d "$env_dir/conda-meta" ] && verb=install || verb=create
echo "Installing into .deps/env: ${groups[*]/%cuda/CUDA $cuda}" >&2
"$client" "$verb" --yes --prefix "$env_dir" --override-channels --channel conda-forge "${packages[@]}" >&2
printf '%s\n' "${packages[@]}" >>"$stamp"
