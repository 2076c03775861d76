"""Telling whether a user's model has changed, so that no cached result outlives an edit."""

import hashlib
import inspect
import pickletools
import re
import secrets
import sys
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from os.path import exists
from pathlib import Path
from typing import Any

import cloudpickle

_QUOTED = re.compile(r"""(?=["']([^"'\n]+)["'])""")
_IMPORTED = re.compile(r"^\s*(?:from|import)\s(.*)", re.MULTILINE)
_MOST_FILES = 5000  # of one folder


def file_fingerprint(file: Path) -> str:
    """Of a source file, the modules beside it that it imports, and the files that they name."""
    return _digest(_on_disk([str(file)], {file.parent.resolve(), Path.cwd()}))


def live_fingerprint(function: Callable[..., Any]) -> str:
    """The same for a function in memory, with the code and the values that it has now.

    A notebook's function has no file, and a module may have been edited since it was loaded.
    """
    plain = inspect.unwrap(getattr(function, "func", function))  # behind a partial or a decorator
    home = getattr(inspect.getmodule(plain), "__file__", None)
    folders = {Path.cwd(), *([Path(home).parent.resolve()] if home else [])}
    with ExitStack() as stack:
        for name in loaded_from(folders) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            state = cloudpickle.dumps(function)
        except Exception:  # whatever a user's object raises; it is then never taken for the same
            return secrets.token_hex(6)
    texts = [text for _, text, _ in pickletools.genops(state) if isinstance(text, str)]
    names = [*texts, *(f"{text}.py" for text in texts), home or ""]
    return _digest([state, *_on_disk(names, folders)])


def loaded_from(folders: set[Path]) -> set[str]:
    """The names of the modules and packages in use that lie right in one of these folders."""
    found = set()
    for name, module in [*sys.modules.items()]:
        file = getattr(module, "__file__", None) if "." not in name else None
        if file and name == module.__name__ != "clonk":
            place = Path(file).resolve().parent
            if (place.parent if Path(file).stem == "__init__" else place) in folders:
                found.add(name)
    return found


def _on_disk(names: list[str], folders: set[Path]) -> list[bytes]:
    """The source of each Python file that is named, and the size and time of any other."""
    found: dict[Path, bytes] = {}
    waiting, seen = set(names), set[str]()
    while waiting:
        seen.add(name := waiting.pop())
        files = {file for folder in folders for file in _files(folder, name)}
        for file in files - found.keys():
            if file.suffix == ".py":
                found[file] = file.read_bytes()
                waiting |= _named_in(found[file].decode(errors="replace")) - seen
            else:
                found[file] = f"{file.stat().st_size} {file.stat().st_mtime_ns}".encode()
    return sorted(found.values())


def _files(folder: Path, name: str) -> list[Path]:
    """The file of that name, or those in the folder of that name, since paths come in parts."""
    if not exists(folder / name):  # noqa: PTH110 (pathlib refuses text that cannot be a path)
        return []
    path = (folder / name).resolve()
    if folder.is_relative_to(path) or (path / "study.toml").exists():
        return []  # these change with every report
    inside = islice(path.rglob("*"), _MOST_FILES)
    return [file for file in (path, *inside) if file.is_file() and file.suffix != ".pyc"]


def _named_in(source: str) -> set[str]:
    """Whatever is in quotes, and the files of the modules and packages that are imported."""
    lines = (line for line in _IMPORTED.findall(source) if not line.startswith("clonk"))
    words = set(re.findall(r"\w+", " ".join(lines)))
    return {*_QUOTED.findall(source), *words, *(f"{word}.py" for word in words)}


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]
