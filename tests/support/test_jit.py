import os
import subprocess
import sys

KERNEL = """
import numpy as np
from settee.support.jit import kernel

@kernel(writes=("out",))
def double(values, out):
    out[0] = 2 * values[0]

values, out = np.array([4.0]), np.zeros(1)
double(values, out)
values.flags.writeable = False
double(values, out)
print(out[0])
"""


def run(folder, home):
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
