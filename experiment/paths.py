"""Paths as experimenters type them, on any system."""

from pathlib import Path, PureWindowsPath

from ..stimuli.errors import InputError


def with_slashes(typed: str) -> str:
    return typed.replace("\\", "/")


def existing(folder: Path, typed: str, what: str) -> Path:
    """The file or folder that `typed` names, starting from `folder`."""
    path = folder / with_slashes(typed)
    if not typed.isprintable() and not path.exists():  # TOML reads the \b of "a\b" as a backspace
        raise InputError(f"a backslash has changed the path {typed!r}; write / in its place")
    if path.exists():
        return path
    if PureWindowsPath(typed).drive and not path.drive:
        raise InputError(f"{typed} is on a Windows drive; give its path from {folder}")
    missing = next(part for part in reversed([path, *path.parents]) if not part.exists())
    near = lookalike(missing)
    hint = f"did you mean {near}?" if near else f"paths start from {folder}"
    raise InputError(f"there is no {what} at {path}; {hint}")


def lookalike(missing: Path) -> Path | None:
    """A neighbour whose name differs only in case, or in an ending that Windows hides."""
    name = missing.name.casefold()
    neighbours = sorted(missing.parent.iterdir()) if missing.parent.is_dir() else []
    return next((n for n in neighbours if name in (n.name.casefold(), n.stem.casefold())), None)
