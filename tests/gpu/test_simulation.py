"""The simulated GPU gives right values, and catches the mistakes that a real one may."""

import signal

import pytest
from conftest import BIN
from gpu_support import PROGRAMS, PYTHON, run

FINGERPRINTS = BIN / "twinrun-device-check", "fingerprints", "cuda"


def test_ops_arrive_under_their_cuda_names_and_give_the_cpus_values():
    done = run(PYTHON, PROGRAMS / "values.py")
    assert done.returncode == 0, done.stderr
    backends = (f"_scaled_dot_product_{each}_attention" for each in ("efficient", "flash", "cudnn"))
    names = "cudnn_convolution", "cudnn_batch_norm", "cudnn_batch_norm_backward", "_fused_adamw_"
    assert {f"aten::{name}" for name in (*names, *backends)} <= set(done.stdout.split())


def test_a_programs_mistakes_are_punished_and_the_host_faults_on_device_memory():
    done = run(PYTHON, PROGRAMS / "strictness.py")
    assert (done.stdout, done.returncode) == ("all punished\n", -signal.SIGSEGV), done.stderr


@pytest.mark.parametrize("fault", ["barrier 0", "barrier 1", "barrier 3", "wait"])
def test_a_removed_barrier_or_wait_fails_the_check_of_the_fingerprints(fault):
    done = run(*FINGERPRINTS, TWINRUN_SIMULATED_FAULT=fault, TWINRUN_SIMULATED_SEED="0")
    assert done.returncode != 0
    assert "Not the CPU's" in done.stderr or "A kernel crashed" in done.stderr


def test_a_failing_check_hides_none_of_those_after_it():
    done = run(BIN / "twinrun-device-check", "kernels", "cuda", "1", "no such op", "aten::cumsum")
    assert (done.returncode, done.stdout) == (1, "ok  aten::cumsum\n")
    assert "FAILED  no such op" in done.stderr
