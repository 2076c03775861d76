"""An experimenter's recordings with their labels, from folders or from a table."""

import posixpath
from collections.abc import Collection
from pathlib import Path

from ..stimuli.audio import AUDIO_SUFFIXES
from ..stimuli.errors import InputError, unknown
from .paths import existing, with_slashes
from .recordings import Recording

Labelled = dict[str, list[Recording]]  # by label; labels and files are sorted by name

LARGEST_TABLE = 20_000_000  # bytes


def from_folders(folder: Path, shelf: str) -> Labelled:
    """Each folder within the study's `shelf` is a label."""
    labelled: Labelled = {}
    for file in sorted((folder / shelf).glob("*/*")):
        label = file.parent.name
        hidden = file.name.startswith(".") or label.startswith((".", "__"))
        if file.suffix.lower() in AUDIO_SUFFIXES and not hidden:
            labelled.setdefault(label, []).append(Recording(f"{shelf}/{label}/{file.name}", label))
    if len(labelled) < 2:
        raise InputError(
            f"{folder / shelf} needs a folder of sounds for each answer; "
            "make them, or name a table of labels instead"
        )
    return labelled


def from_table(folder: Path, table: str, column: str, options: Collection[str]) -> Labelled:
    """The order of the rows does not matter. A label takes the spelling of its option, if any."""
    # Here, since pandas is slow to load.
    from ..stimuli.tables import column_name, is_missing, plain_label, read_table

    path, column = folder / table, column_name(column)
    rows = read_table(path, ("file", column), LARGEST_TABLE)
    if "file" not in rows:
        raise InputError(f"{path} has no column named file; it has {', '.join(rows.columns):.200}")
    if column not in rows:
        raise InputError(f"{path}: {unknown('label_column', column, rows.columns)}")

    spellings = {plain_label(option).casefold(): option for option in options}
    first_spelt: dict[str, tuple[int, str]] = {}
    listed: dict[str, tuple[int, str]] = {}
    for row, typed, label in zip(rows.index, rows["file"], rows[column], strict=True):
        try:
            if not typed:
                raise InputError("no file is named; name one, or remove the row")
            if existing(path.parent, typed, "recording").is_dir():
                raise InputError(f"{typed} is a folder; name one sound in each row")
            if (label := plain_label(label)) not in options:
                label = spellings.get(label.casefold(), label)
            if label not in options and is_missing(label):
                raise InputError(f"{typed} has no {column}; give it one, or remove the row")
            # Case can matter, as with the chords C and c.
            earlier, spelt = first_spelt.setdefault(label.casefold(), (row, label))
            if spelt != label and not options:
                raise InputError(
                    f"{label!r} is spelt {spelt!r} in row {earlier}; list the block's options, "
                    "with one spelling if they are the same and both if they are not"
                )
            file = posixpath.join(posixpath.dirname(table), posixpath.normpath(with_slashes(typed)))
            earlier, given = listed.setdefault(file, (row, label))
            if given != label:
                raise InputError(
                    f"{typed} is {label!r} here and {given!r} in row {earlier}; keep one"
                )
        except InputError as error:
            raise InputError(f"{path}, row {row}: {error}") from None

    labelled: Labelled = {}
    for label, file in sorted((label, file) for file, (_, label) in listed.items()):
        labelled.setdefault(label, []).append(Recording(file, label))
    return labelled
