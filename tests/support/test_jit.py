import os
import subprocess
import sys

import pytest

KERNEL = """
import numpy as np
from constants import FACTOR
from settee.support.jit import kernel

@kernel(writes=("out",))
def double(values, out):
    out[0] = FACTOR * values[0]

values, out = np.array([4.0]), np.zeros(1)
double(values, out)
values.flags.writeable = False
double(values, out)
print(out[0])
"""


def run(folder, home, factor=2):
    (folder / "constants.py").write_text(f"FACTOR = {factor}")
    (folder / "kernels.py").write_text(KERNEL)
    environment = {**os.environ, "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, "-W", "error", folder / "kernels.py"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


# A file where a folder should be stops even root, which permissions do not.
def test_a_read_only_install_compiles_once_into_the_users_cache(tmp_path):
    (tmp_path / "__pycache__").touch()
    assert run(tmp_path, tmp_path / "home").stdout == "8.0\n"
    assert len(list((tmp_path / "home").rglob("*.nbc"))) == 1


def test_with_nowhere_to_write_kernels_still_run(tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert run(tmp_path, tmp_path / "home").stdout == "8.0\n"
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.slow
@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_an_emptied_cache_file_is_compiled_and_written_again(tmp_path, damaged):
    run(tmp_path, tmp_path / "home")
    (file,) = tmp_path.rglob(damaged)
    file.write_bytes(b"")
    assert run(tmp_path, tmp_path / "home").stdout == "8.0\n"
    assert file.stat().st_size > 0


@pytest.mark.slow
def test_the_cache_is_used_until_a_file_beside_the_kernel_changes(tmp_path):
    run(tmp_path, tmp_path / "home")
    (file,) = tmp_path.rglob("*.nbc")
    written = file.stat().st_mtime_ns
    run(tmp_path, tmp_path / "home")
    assert file.stat().st_mtime_ns == written
    assert run(tmp_path, tmp_path / "home", factor=30).stdout == "120.0\n"
