import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def mpiexec():
    """Run Python on some ranks of this machine, with the `mpiexec` that the extra `mpi` installs."""

    def run(count, *args):
        launcher = [Path(sys.executable).with_name("mpiexec"), "-launcher", "fork", "-hosts", "localhost"]
        command = [*launcher, "-n", str(count), sys.executable, *args]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        with subprocess.Popen(command, text=True, start_new_session=True, **options) as job:
            try:
                return job.communicate(timeout=300)[0], job.returncode
            finally:
                if job.returncode is None:
                    os.killpg(job.pid, signal.SIGTERM)

    return run
