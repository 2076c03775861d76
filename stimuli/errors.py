"""The error for a user's mistake, shared by every layer."""

import re
import shlex
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(ValueError):
    """Something the user can fix. The message is one line that names the cause and the fix."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    hint = f"did you mean {close[0]!r}? Choose" if close else "choose"
    return InputError(f"unknown {kind} {name!r}; {hint} from {', '.join(names)}")


def require_extra(extra: str, purpose: str) -> None:
    """Refuse unless an extra is installed. The fix works however clonk itself was installed."""
    from importlib.metadata import requires

    listed = (line.partition("; ") for line in requires("clonk") or ())
    packages = [package for package, _, marker in listed if marker == f'extra == "{extra}"']
    if not all(find_spec(re.split(r"\W", package)[0]) for package in packages):
        raise InputError(f"{purpose} needs the '{extra}' extra: pip install {shlex.join(packages)}")
