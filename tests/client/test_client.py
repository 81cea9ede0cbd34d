import shutil
from pathlib import Path

import poolcheck
import pytest
import torch


def reference(x, alpha, y):
    return x + alpha * y


def in_blocks(block):
    """Forgets the columns after the last whole block, if `block` is above 1."""

    def kernel(a, factor, b, out):
        whole = a.shape[1] // block * block
        out.zero_()
        out[:, :whole] = a[:, :whole] + factor * b[:whole]

    return kernel


EXAMPLE = torch.randn(4, 32), 0.5, torch.randn(32)


def test_a_kernel_that_is_right_only_on_the_example_fails():
    with pytest.raises(poolcheck.CheckFailed, match="wrong-values") as caught:
        poolcheck.check(in_blocks(8), reference, *EXAMPLE, flags=["--no-shrink"])
    cases = caught.value.result.cases
    assert cases[0].status == "pass"
    failed = next(case for case in cases if case.status == "fail")
    assert failed.data["call"]["inputs"][0]["shape"][1] % 8 != 0
    kept = Path(failed.data["kernel"]).parent
    assert (kept / "spec.yaml").exists()
    shutil.rmtree(kept)


def test_the_same_kernel_passes_with_a_rule():
    result = poolcheck.check(in_blocks(8), reference, EXAMPLE, rules=["x.shape[1] % 8 == 0"])
    assert result.passed
    assert sum(case.status == "pass" for case in result.cases) > 10


def test_a_reference_that_fails_on_the_example_is_no_verdict():
    with pytest.raises(poolcheck.UsageError, match="the reference fails on the example"):
        poolcheck.check(torch.add, lambda x, y: x + y, torch.ones(3), torch.ones(4))


def test_a_missing_spec_is_no_verdict(tmp_path):
    with pytest.raises(poolcheck.UsageError, match=r"missing\.yaml"):
        poolcheck.run(tmp_path / "missing.yaml")
