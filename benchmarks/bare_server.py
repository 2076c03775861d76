"""The least that a durable save can be: `python benchmarks/bare_server.py FILE.db PORT`."""

import logging
import sys

import sqlalchemy as sa
import waitress
from flask import Flask, request

if __name__ == "__main__":
    engine = sa.create_engine(f"sqlite:///{sys.argv[1]}", connect_args={"timeout": 30})
    for pragma in ("PRAGMA journal_mode=WAL", "PRAGMA synchronous=FULL"):
        sa.event.listen(engine, "connect", lambda connection, _, p=pragma: connection.execute(p))
    table = sa.Table(
        "answers", sa.MetaData(), sa.Column("item", sa.Text), sa.Column("response", sa.Text)
    )
    table.create(engine)
    app = Flask(__name__)

    @app.post("/save")
    def save() -> dict:
        with engine.begin() as connection:
            connection.execute(sa.insert(table), request.get_json())
        return {}

    logging.disable(logging.WARNING)
    waitress.serve(app, host="127.0.0.1", port=int(sys.argv[2]), connection_limit=200)
