"""Saved models: a folder of `.npy` files and a JSON manifest that says how they fit together."""

import dataclasses
import io
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest

from settee import __version__
from settee.models.linalg.layout import aligned_zeros
from settee.support.errors import SetteeError
from settee.support.files import StrPath, as_path, check_folder, new_folder
from settee.support.stored import STORED

FORMAT = 2
MANIFEST = "manifest.json"
_KIND = "settee-model"
_ARRAY_FILE = re.compile(r"[\w.-]+\.npy")
_LARGEST_MANIFEST = 16 * 2**20
_Load = Callable[[str, str], Any]  # gives the array in a file if it has this checksum, else None


class Outdated:
    """Stands in for a saved part whose class now has another `revision`. Fit that part again."""


def is_bundle(path: StrPath) -> bool:
    """Whether this looks like a saved model, whole or damaged."""
    path = as_path(path)
    has_arrays = path.is_dir() and any(path.glob("model.*.npy"))
    return has_arrays or path.suffix == ".settee" or _claims_to_be_ours(path)


def check_target(path: StrPath) -> None:
    """Fail now, before a long fit, if `write` would refuse this path."""
    check_folder(path, _is_ours)


def write(thing: object, path: StrPath) -> None:
    """Save a stored dataclass. An earlier bundle at `path` stays whole until the new one is."""
    with new_folder(path, _is_ours) as folder:

        def save(name: str, array: Any) -> str:
            np.save(folder / name, array, allow_pickle=False)
            return _file_checksum(folder / name)

        (folder / MANIFEST).write_bytes(_Writer(save).manifest(thing))


def pack(thing: object) -> dict[str, bytes]:
    """Build in memory the files that `write` would write."""
    files = {}

    def save(name: str, array: Any) -> str:
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        files[name] = buffer.getvalue()
        return xxh3_64_hexdigest(files[name])

    files[MANIFEST] = _Writer(save).manifest(thing)
    return files


def unpack(files: Mapping[str, bytes]) -> object:
    """Read what `pack` built."""

    def load(name: str, checksum: str) -> Any:
        if xxh3_64_hexdigest(files[name]) != checksum:
            return None
        array = np.load(io.BytesIO(files[name]), allow_pickle=False)
        if array.ndim > 1 and array.flags.c_contiguous:  # kernels read rows a cache line at a time
            array, unaligned = aligned_zeros(array.shape, array.dtype), array
            array[:] = unaligned
        return array

    return _read("in the database", lambda: json.loads(files[MANIFEST]), load)


def read(path: StrPath) -> object:
    """What `write` saved, with its arrays memory-mapped and read-only. Parts may be `Outdated`."""
    path = as_path(path)
    if not path.exists():
        raise SetteeError(f"There is no saved model at {path}.")
    if not is_bundle(path):
        raise SetteeError(
            f"{path} is not a saved model. Make one with: settee fit DATA --out MODEL"
        )

    def load(name: str, checksum: str) -> Any:
        if _file_checksum(path / name) != checksum:
            return None
        return np.asarray(np.load(path / name, "r", allow_pickle=False))

    return _read(str(path), lambda: _manifest(path), load)


def _read(path: str, get_manifest: Callable[[], Any], load: _Load) -> object:
    try:
        manifest = get_manifest()
        if manifest["format"] > FORMAT:
            raise SetteeError(
                f"{path} has format {manifest['format']}, from a newer Settee. "
                f"This version reads up to format {FORMAT}: upgrade Settee."
            )
        content = {"model": manifest["model"], "files": manifest["files"]}
        if manifest["format"] < 1 or manifest["checksum"] != _checksum(content):
            raise ValueError(f"{MANIFEST} has changed")
        return _Reader(load, manifest["files"]).value(manifest["model"])
    except SetteeError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise SetteeError(
            f"The saved model {path} is damaged ({error}). Restore a copy, or fit it again."
        ) from error


def fingerprint(path: StrPath) -> str:
    """Text that differs whenever two saved models do."""
    return str(_manifest(Path(path))["checksum"])


def _manifest(folder: Path) -> Any:
    with (folder / MANIFEST).open("rb") as file:
        return json.loads(file.read(_LARGEST_MANIFEST))


def _claims_to_be_ours(folder: Path) -> bool:
    try:
        return bool(_manifest(folder)["kind"] == _KIND)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def _is_ours(entry: Path) -> bool:
    return _claims_to_be_ours(entry.parent) and (
        entry.name == MANIFEST or entry.name in _manifest(entry.parent).get("files", ())
    )


def _checksum(content: object) -> str:
    return xxh3_64_hexdigest(json.dumps(content, sort_keys=True).encode())


def _file_checksum(path: Path) -> str:
    return xxh3_64_hexdigest(np.memmap(path, mode="r").data)


@dataclasses.dataclass
class _Writer:
    """Turns a value into JSON, in which each object is `{tag: content}`, and array files."""

    save: Callable[[str, Any], str]  # stores an array under a name, and gives its checksum
    checksums: dict[str, str] = dataclasses.field(default_factory=dict)
    # What several parts share is written once. Holding each value keeps its id from reuse.
    nodes: dict[int, tuple[object, Any]] = dataclasses.field(default_factory=dict)

    def manifest(self, thing: object) -> bytes:
        content = {"model": self.node(thing, "model"), "files": self.checksums}
        manifest = {"kind": _KIND, "format": FORMAT, "settee": __version__, **content}
        return json.dumps({**manifest, "checksum": _checksum(content)}, indent=1).encode()

    def node(self, value: Any, place: str) -> Any:
        if id(value) not in self.nodes:
            self.nodes[id(value)] = value, self._convert(value, place)
        return self.nodes[id(value)][1]

    def _convert(self, value: Any, place: str) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray():
                return {"array": self._array(value, place)}
            case pl.Series():
                return {"series": self.node(value.to_frame(), place)}
            case pl.DataFrame():
                arrow = value.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getbuffer()
                return {"frame": self._array(np.frombuffer(arrow, np.uint8), place)}
            case tuple() | list():
                return [self.node(part, f"{place}.{n}") for n, part in enumerate(value)]
            case dict():
                return {"dict": self._parts(value, place)}
        if getattr(value, "format", None) == "csr":
            parts = {name: getattr(value, name) for name in ("data", "indices", "indptr", "shape")}
            return {"csr": self._parts(parts, place)}
        for tag, cls in STORED.items():
            if cls is type(value):
                fields = [field.name for field in dataclasses.fields(cls) if field.init]
                fields += ["revision"] if hasattr(cls, "revision") else []
                return {tag: self._parts({name: getattr(value, name) for name in fields}, place)}
        raise SetteeError(
            f"A {type(value).__name__} cannot be saved: Settee never pickles. "
            "Make it a dataclass of arrays, marked with @settee.models.stored."
        )

    def _parts(self, parts: dict[str, Any], place: str) -> dict[str, Any]:
        return {name: self.node(part, f"{place}.{name}") for name, part in parts.items()}

    def _array(self, array: Any, place: str) -> str:
        label = re.sub(r"[^\w.-]", "-", place, flags=re.ASCII)[:100]
        name = f"{label}.{len(self.checksums)}.npy"
        self.checksums[name] = self.save(name, array)
        return name


class _Reader:
    def __init__(self, load: _Load, checksums: dict[str, str]) -> None:
        self._arrays = {}
        self._values: dict[str, Any] = {}
        for name, checksum in dict(checksums).items():
            if not _ARRAY_FILE.fullmatch(name) or (array := load(name, checksum)) is None:
                raise ValueError(f"{name} has changed")
            self._arrays[name] = array

    def value(self, node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(self.value, node))
        if not isinstance(node, dict):
            return node
        # Parts that were shared are so again, but for dicts, which can be changed.
        if (text := repr(node)) not in self._values or "dict" in node:
            self._values[text] = self._build(node)
        return self._values[text]

    def _build(self, node: dict[str, Any]) -> Any:
        ((tag, content),) = node.items()
        match tag:
            case "array":
                return self._arrays[content]
            case "frame":
                return pl.read_ipc(self._arrays[content].tobytes())
            case "series":
                return self.value(content).to_series()
        content, revision = dict(content), getattr(STORED.get(tag), "revision", None)
        if revision is not None and content.pop("revision", None) != revision:
            return Outdated()
        parts = {name: self.value(part) for name, part in content.items()}
        if tag == "dict":
            return parts
        if tag == "csr":
            from scipy.sparse import csr_array

            return csr_array((parts["data"], parts["indices"], parts["indptr"]), parts["shape"])
        if tag not in STORED:
            raise SetteeError(
                f"This saved model holds a {tag!r}, which this Settee does not know. "
                "Import the module that defines it before loading, or upgrade Settee."
            )
        return STORED[tag](**parts)
