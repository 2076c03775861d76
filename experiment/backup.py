"""A copy of a study that can be made while it is served, and is itself a study."""

import re
import shutil
import tempfile
from pathlib import Path

import sqlalchemy as sa

from ..stimuli.errors import InputError
from .database import DATABASE_FILE, Database, open_database
from .schema import metadata
from .study import STUDY_FILE, load_study


def backup(study: Path | str, output: Path | str) -> str:
    """Copy the folder, with one moment of the database as SQLite. Returns that database's name."""
    loaded, output = load_study(study), Path(output)
    if output.exists():
        raise InputError(f"{output} exists, and a backup replaces nothing; name a new folder")
    if output.resolve().is_relative_to(loaded.folder.resolve()):
        raise InputError(f"{output} is inside the study; put the backup somewhere else")
    output.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=output.parent) as scratch,
        open_database(loaded) as database,
    ):
        # Under another name until it is whole, so that half a backup never looks like one.
        copy = Path(scratch, "study")
        shutil.copytree(
            loaded.folder, copy, ignore=shutil.ignore_patterns(f"{DATABASE_FILE}*", "*.partial")
        )
        text = (copy / STUDY_FILE).read_text(encoding="utf-8-sig")
        (copy / STUDY_FILE).write_text(
            re.sub(r"(?im)^\s*\W?database\W?\s*=.*$", "", text), encoding="utf-8"
        )
        with database.snapshot() as source, Database(copy) as saved, saved.writing() as target:
            for table in metadata.sorted_tables:
                rows = source.execute(sa.select(table).execution_options(yield_per=5000))
                for chunk in rows.mappings().partitions():
                    target.execute(sa.insert(table), list(map(dict, chunk)))
        copy.rename(output)
    return database.name
