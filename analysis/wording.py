"""Lists and counts, as sentences and messages give them."""

from collections.abc import Sequence

_NAMED = 5  # in a message


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def the_models(names: Sequence[str]) -> str:
    return f"The model{'s' * (len(names) > 1)} {listed(names)}"


def some(names: Sequence[object]) -> str:
    """The first few, and how many more."""
    shown = [" ".join(str(name).split())[:80] for name in names[:_NAMED]]
    return listed(shown + [f"{len(names) - _NAMED} more"] * (len(names) > _NAMED))
