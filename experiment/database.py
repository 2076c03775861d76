"""Opening a study's database, and writing to it durably."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from ..stimuli.errors import InputError

DATABASE_FILE = "study.db"

# Alembic keeps the connection of a running migration in a global.
_migrating = Lock()


class Database:
    """A study's SQLite file, migrated to this release's format."""

    def __init__(self, folder: Path) -> None:
        self.path = folder.resolve() / DATABASE_FILE
        url = sa.URL.create("sqlite", database=str(self.path))
        self._engine = sa.create_engine(url, connect_args={"timeout": 30}, pool_size=16)
        # Threads that wait here wake at once; SQLite's own waiting is by ever longer sleeps.
        self._writer = Lock()
        sa.event.listen(self._engine, "connect", _configure)
        try:
            self._migrate()
        except sa.exc.DatabaseError as error:
            self.close()
            raise InputError(f"cannot open {self.path}: {error.orig}") from None

    def reading(self) -> sa.Connection:
        return self._engine.connect()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, alone among all writers, and on disk by the time the block ends."""
        with self._writer, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "clonk.migrations:.")
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        with self.reading() as connection:
            found = MigrationContext.configure(connection).get_current_revision()
        if found not in (None, *known):
            self.close()
            raise InputError(f"{self.path} was written by a newer clonk; upgrade clonk to open it")
        if found != known[0]:
            with _migrating, self.writing() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")


def _configure(connection: Any, record: object) -> None:
    # sqlite3 would begin transactions late and never for DDL, so `writing` begins them itself.
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
