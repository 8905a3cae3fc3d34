"""Media servers' keys. One comes from the environment, or from a file that only its owner reads."""

import hmac
import os
import re
from hashlib import sha256
from pathlib import Path

from platformdirs import user_config_path

from settee.support.errors import SetteeError
from settee.support.files import new_file


def key_variable(kind: str) -> str:
    return f"SETTEE_{kind.upper()}_KEY"


def check_key(key: str) -> str:
    """Strip a key, and refuse one that could not go in a header. The message does not quote it."""
    if not re.fullmatch(r"[A-Za-z0-9_.~+/=-]+", key.strip()):
        raise SetteeError("That is not a key: it is empty, or has spaces or quotes in it.")
    return key.strip()


def key_file(address: str) -> Path:
    """Where a typed key is stored. It is named after the address, so it goes to no other."""
    folder = Path(os.environ.get("SETTEE_CONFIG") or user_config_path("settee"))
    return folder / "keys" / sha256(address.encode()).hexdigest()[:32]


def find_keys(kind: str, address: str) -> list[str]:
    """The key in the environment, and then the stored one, where they exist."""
    stored = key_file(address)
    found = [os.environ.get(key_variable(kind), ""), stored.read_text() if stored.exists() else ""]
    return [check_key(key) for key in found if key.strip()]


def store_key(address: str, key: str) -> Path:
    path = key_file(address)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with new_file(path, is_ours=lambda _: True) as scratch:
        scratch.touch(0o600)
        scratch.write_text(key)
    return path


def sign_address(address: str, key: str) -> str:
    """Prove that this key was used with this address, without revealing the key.

    A folder names its server. This stops someone else's folder from drawing your key to theirs.
    """
    return hmac.new(key.encode(), address.encode(), sha256).hexdigest()
