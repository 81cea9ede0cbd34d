# Everything poolcheck may need, pinned. scripts/setup.sh installs the groups that this machine lacks:
# the word after each package is its group. It lowers the version of the cuda group to suit the
# driver and the installed PyTorch.
name: poolcheck
channels:
  - conda-forge
  - nodefaults
dependencies:
  - catch2=3.16.0                    # libraries
  - cli11=2.7.2                      # libraries
  - dlpack=1.3                       # libraries
  - fmt=12.1.0                       # libraries
  - nlohmann_json=3.12.0             # libraries
  - yaml-cpp=0.8.0                   # libraries
  - cmake=3.31.8                     # cmake
  - ninja=1.13.2                     # ninja
  - gxx=13.4.0                       # compiler
  - python=3.11                      # torch
  - pytorch=2.10.0=cpu_generic_*     # torch
  - pytest=9.1.1                     # torch
  - pytest-xdist=3.8.0               # torch
  - pyyaml=6.0.3                     # torch
  - cuda-version=13.1                # cuda
  - cuda-cudart-dev=13.1             # cuda
  - cuda-cupti-dev=13.1              # cuda
  - cuda-nvcc=13.1                   # cuda
  - cuda-nvdisasm=13.1               # cuda
  - cuda-nvrtc-dev=13.1              # cuda
  - clang-22=22.1.0                  # lint
  - clang-tools=22.1.0               # lint
  - mypy=2.3.0                       # lint
  - ruff=0.16.9                      # lint
