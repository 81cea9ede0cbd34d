import os
import subprocess
import sys

import pytest

ENTRY = """
{name}:
  ref_api: torch.neg
  status: spec-only
  signature:
    inputs: {{input: {{dtype: float32, shape: "[N]"}}}}
    outputs: {{output: {{dtype: float32, shape: "[N]"}}}}
  workloads: [{{label: short, input_shape: [7], dtypes: [float32]}}]
  roofline: {{vars: {{n: "input.shape[0]"}}, flops: n, bytes: 8 * n}}
  check: {{{check}}}
"""
CHECKS = {"WrongOp": "kernel: wrong.py", "RightOp": "kernel: torch", "UnwrittenOp": ""}


@pytest.fixture
def run_pytest(tmp_path):
    text = "".join(ENTRY.format(name=name, check=check) for name, check in CHECKS.items())
    (tmp_path / "ops.yaml").write_text(text)
    (tmp_path / "wrong.py").write_text("def run(x): return x.abs()\n")
    (tmp_path / "settings.yaml").write_text("colour: blue\n")

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-p", "poolcheck.pytest_plugin", *arguments]
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout + done.stderr

    return run


def test_each_op_is_a_test_under_xdist(run_pytest):
    pytest.importorskip("xdist")
    out = run_pytest("-p", "xdist.plugin", "-n2", "--poolcheck-flags=--cases declared --no-shrink")
    assert "1 failed, 1 passed, 1 skipped" in out
    assert "FAILED ops.yaml::WrongOp" in out
    assert "wrong-values" in out


def test_each_case_is_a_test_that_k_selects(run_pytest):
    assert run_pytest("--poolcheck-per=case", "--collect-only", "-q").count("::RightOp[") > 10
    assert "1 passed" in run_pytest("--poolcheck-per=case", "-k", "RightOp and short")


def test_a_broken_spec_fails(run_pytest, tmp_path):
    (tmp_path / "broken.yaml").write_text("Op:\n  signature: [\n  roofline: 1\n")
    out = run_pytest("-x")
    assert "yaml-syntax" in out
    assert "1 failed in" in out
