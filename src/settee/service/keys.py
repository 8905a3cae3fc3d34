"""API keys: one that may do everything, and a client key that may only ask and send events."""

import hmac
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile

from settee.support.errors import SetteeError

VARIABLE, CLIENT_VARIABLE = "SETTEE_API_KEY", "SETTEE_CLIENT_KEY"
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike: it may be typed on a phone


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)
    location: str  # the file or variable that holds it

    @classmethod
    def find(cls, file: Path) -> "Key":
        """Read the key from the environment, else from `file`, which is created if need be."""
        if secret := os.environ.get(VARIABLE, "").strip():
            return cls(secret, VARIABLE)
        if not file.exists():
            _make(file)
        if not (secret := file.read_text(encoding="utf-8", errors="replace").strip()):
            raise SetteeError(f"{file} is empty. Delete it to get a new key, or set {VARIABLE}.")
        return cls(secret, str(file))

    @classmethod
    def find_client(cls, key: "Key") -> "Key | None":
        """Read the client key from the environment, if there is one."""
        secret = os.environ.get(CLIENT_VARIABLE, "").strip()
        if secret == key.secret:
            raise SetteeError(f"{CLIENT_VARIABLE} must differ from the key in {key.location}.")
        return cls(secret, CLIENT_VARIABLE) if secret else None

    def matches(self, attempt: bytes) -> bool:
        return hmac.compare_digest(attempt.strip(), self.secret.encode())


def _make(file: Path) -> None:
    """Create a key file that only its owner can read. If two workers race, the first wins."""
    words = ("".join(secrets.choice(_LETTERS) for _ in range(5)) for _ in range(5))
    with NamedTemporaryFile("w", dir=file.parent) as scratch, suppress(FileExistsError):
        scratch.write("-".join(words) + "\n")
        scratch.flush()
        os.fsync(scratch.fileno())
        os.link(scratch.name, file)
