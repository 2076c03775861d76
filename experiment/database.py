"""Opening a study's database, SQLite or PostgreSQL, and writing to it durably."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.dialects import postgresql, sqlite

from ..stimuli.errors import InputError, require_extra
from . import schema
from .study import Study

DATABASE_FILE = "study.db"
_WRITERS_LOCK = 0x636C6F6E6B  # any number, as long as every process uses it

# Alembic keeps the connection of a running migration in a global.
_migrating = Lock()


class Database:
    """The SQLite file in `folder`, or else the PostgreSQL database at `url`, migrated."""

    def __init__(self, folder: Path, url: str = "", revision: str = "head") -> None:
        self.is_sqlite = not url
        options: dict[str, Any] = {"pool_size": 8, "max_overflow": 24, "hide_parameters": True}
        if self.is_sqlite:
            self.name = str(folder.resolve() / DATABASE_FILE)
            address = sa.URL.create("sqlite", database=self.name)
            self._engine = sa.create_engine(address, connect_args={"timeout": 30}, **options)
            sa.event.listen(self._engine, "connect", _configure_sqlite)
        else:
            address = _postgresql_url(url)
            self.name = address.set(drivername="postgresql", query={}).render_as_string()
            patience = {"connect_timeout": 10}
            self._engine = sa.create_engine(
                address, connect_args=patience, pool_pre_ping=True, **options
            )
        # Threads that wait here wake at once; SQLite's own waiting is by ever longer sleeps.
        self._writer = Lock()
        try:
            self._migrate(revision)
        except sa.exc.DatabaseError as error:
            self.close()
            raise InputError(
                f"cannot open {self.name}: {str(error.orig).splitlines()[0]}"
            ) from None

    def reading(self) -> sa.Connection:
        return self._engine.connect()

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Every read sees the database as it was at the first. Writers are not held up."""
        with self.reading() as connection:
            repeatable = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else repeatable)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, alone among all processes' writers, and durable once the block ends."""
        with self._writer, self._engine.begin() as connection:
            alone = f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else alone)
            yield connection

    def insert_new(self, table: sa.Table) -> sa.Insert:
        """An insert that leaves any row with the same key as it is."""
        return (sqlite if self.is_sqlite else postgresql).insert(table).on_conflict_do_nothing()

    def purge(self) -> None:
        """Clear deleted rows out of the files."""
        with self.reading().execution_options(isolation_level="AUTOCOMMIT") as connection:
            sweep = "PRAGMA wal_checkpoint(TRUNCATE)" if self.is_sqlite else "VACUUM"
            connection.exec_driver_sql(sweep)

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _migrate(self, revision: str) -> None:
        config = Config()
        config.set_main_option("script_location", "clonk.migrations:.")
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        with self.reading() as connection:
            found = MigrationContext.configure(connection).get_current_revision()
        if found not in (None, *known):
            self.close()
            raise InputError(f"{self.name} was written by a newer clonk; upgrade clonk to open it")
        if found != known[0]:
            with _migrating, self.writing() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, revision)


def open_database(study: Study) -> Database:
    """The one database that the study file names. The server and every command come here."""
    if study.settings.database and (study.folder / DATABASE_FILE).exists():
        with Database(study.folder) as local, local.reading() as connection:
            people = sa.select(schema.participants.c.id).filter_by(kind="human")
            if (
                connection.execute(people).first()
                or connection.execute(sa.select(schema.facts).filter_by(name="live")).first()
            ):
                raise InputError(
                    f"the study has begun in {local.name}, and its file now names another "
                    "database; remove that setting, or copy the file into a new folder"
                )
    return Database(study.folder, study.settings.database)


def now() -> datetime:
    """UTC, as the database stores it."""
    return datetime.now(UTC).replace(tzinfo=None)


def _postgresql_url(url: str) -> sa.URL:
    if not url.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise InputError(
            "database must be like postgresql://user@host/name, or left out for SQLite"
        )
    require_extra("postgres", "PostgreSQL")
    try:
        return sa.make_url(url).set(drivername="postgresql+psycopg")
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("database is not an address like postgresql://user@host/name") from None


def _configure_sqlite(connection: Any, record: object) -> None:
    # sqlite3 would begin transactions late and never for DDL, so `writing` begins them itself.
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
