"""`anyshape.distributed` under a real `mpiexec`."""

from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("ranks.py")


@pytest.mark.parametrize("count", [2, 3])
def test_ranks_compute_what_one_process_does(mpiexec, count):
    output, status = mpiexec(count, SCRIPT, "everything")
    assert (output.count("passed"), status) == (count, 0), output


@pytest.mark.parametrize(
    ("scenario", "message"),
    [("index_error", "Index 5 is out of bounds"), ("early_exit", "rank 1 at the end of the program")],
)
def test_a_failure_on_one_rank_ends_the_job(mpiexec, scenario, message):
    output, status = mpiexec(2, SCRIPT, scenario)
    assert status != 0 and message in output, output
