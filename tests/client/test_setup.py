"""scripts/setup.sh, on machines that are made of stand-in programs."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def set_up(folder, driver, toolkit, torch_cuda):
    """Gives the CUDA version that it installs, or None, and what it prints."""
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    shutil.copy(ROOT / "environment.yml", folder)
    (folder / ".deps/env").mkdir(parents=True)
    for name, text in {
        "site/torch/__init__.py": "",
        "site/torch/version.py": f"cuda = {torch_cuda!r}",
        "site/torch-2.10.0.dist-info/METADATA": "Name: torch\nVersion: 2.10.0",
        "bin/python3": f'#!/bin/sh\nPYTHONPATH={folder}/site exec {sys.executable} "$@"',
        "bin/nvidia-smi": f"#!/bin/sh\necho '| Driver Version: 1.2   CUDA Version: {driver} |'",
        "bin/nvcc": f"#!/bin/sh\necho 'Cuda compilation tools, release {toolkit}, V0'",
        "bin/micromamba": '#!/bin/sh\necho "$@"',
    }.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        path.chmod(0o755)
    environment = {"PATH": f"{folder}/bin:/usr/bin:/bin"}
    done = subprocess.run(
        [folder / "scripts/setup.sh"], env=environment, capture_output=True, text=True, check=True
    )
    versions = {word.partition("=")[2] for word in done.stderr.split() if word.startswith("cuda-")}
    assert len(versions) <= 1
    return next(iter(versions), None), done.stderr


@pytest.mark.parametrize(
    ("driver", "toolkit", "torch_cuda", "installed"),
    [
        ("12.4", "", None, "12.8"),
        ("12.9", "", None, "12.9"),
        ("13.2", "", None, "13.1"),
        ("13.0", "", "12.6", "12.8"),
        ("13.1", "", "13.0", "13.0"),
        ("12.8", "", "13.0", "12.8"),
        ("13.0", "12.4", "13.0", "13.0"),
        ("12.8", "13.1", "12.8", "12.8"),
        ("13.0", "12.8", "12.8", None),
    ],
)
def test_cuda_suits_the_driver_and_pytorch(tmp_path, driver, toolkit, torch_cuda, installed):
    assert set_up(tmp_path, driver, toolkit, torch_cuda)[0] == installed


def test_an_old_driver_is_named(tmp_path):
    installed, printed = set_up(tmp_path, "11.8", "", None)
    assert installed is None
    assert "the driver serves CUDA 11.8" in printed
