"""Running a few lines in a fresh interpreter."""

import os
import subprocess
import sys
import textwrap

PRELUDE = "import numpy as np, anyshape as ax, anyshape.numpy as xp\n"


def start(code, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.Popen(command, env=settings, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def output_of(process):
    with process:
        try:
            output, errors = process.communicate(timeout=3000)
        finally:
            process.kill()
    assert process.returncode == 0, errors
    return output.strip()


def run(code, **environment):
    return output_of(start(code, **environment))
