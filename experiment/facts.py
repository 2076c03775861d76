"""Single values that every process of a study must agree on, its secret among them."""

import hmac
import secrets

import sqlalchemy as sa

from .database import Database
from .schema import facts


def read_facts(connection: sa.Connection) -> dict[str, str]:
    return {name: value for name, value in connection.execute(sa.select(facts))}  # noqa: C416


def write_fact(database: Database, name: str, value: str) -> None:
    with database.writing() as connection:
        connection.execute(sa.delete(facts).filter_by(name=name))
        connection.execute(sa.insert(facts).values(name=name, value=value))


class Signer:
    """Derives passwords, tokens and codes from the study's secret, which is made on first use."""

    def __init__(self, database: Database) -> None:
        with database.writing() as connection:
            fresh = {"name": "secret", "value": secrets.token_hex(32)}
            connection.execute(database.insert_new(facts), fresh)
            self._secret = read_facts(connection)["secret"].encode()

    def __call__(self, *purpose: object) -> str:
        """32 hexadecimal digits, which tell nothing about those of any other purpose."""
        return hmac.digest(self._secret, repr(purpose).encode(), "sha256").hex()[:32]

    def accepts(self, given: str, *purpose: object) -> bool:
        return hmac.compare_digest(given.encode(), self(*purpose).encode())
