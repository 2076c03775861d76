"""Telling whether two installations compute the same thing."""

import hashlib
from functools import cache
from pathlib import Path

from .bank import bank_digest


@cache
def installation_digest() -> str:
    """Changes with the bank, and with the source of the engine and the models."""
    root, digest = Path(__file__).parent.parent, hashlib.sha256(bank_digest().encode())
    for source in sorted([*root.glob("model/**/*.py"), *root.glob("stimuli/**/*.py")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()
