"""The tables of a study's database. Rows are added and never changed."""

import sqlalchemy as sa

metadata = sa.MetaData()

designs = sa.Table(
    "designs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("settings", sa.Text, nullable=False, unique=True),  # JSON
    sa.Column("bank", sa.Text, nullable=False),
)

clips = sa.Table(
    "clips",
    metadata,
    sa.Column("design_id", sa.ForeignKey("designs.id"), primary_key=True),
    sa.Column("item", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("block", sa.Text),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("latents", sa.JSON, nullable=False),
    sa.Column("truths", sa.JSON, nullable=False),
    sa.Column("poses", sa.JSON, nullable=False),
)

participants = sa.Table(
    "participants",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("token_sha256", sa.Text, nullable=False, unique=True),
    sa.Column("design_id", sa.ForeignKey("designs.id"), nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("order_key", sa.Text, nullable=False),
    sa.Column("consented_at", sa.DateTime, nullable=False),  # UTC
)

answers = sa.Table(
    "answers",
    metadata,
    sa.Column("participant_id", sa.ForeignKey("participants.id"), primary_key=True),
    sa.Column("item", sa.Text, primary_key=True),
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("truth", sa.Text, nullable=False),
    sa.Column("response", sa.Text, nullable=False),
    sa.Column("trial", sa.Integer, nullable=False),
    sa.Column("rt_ms", sa.Integer),
    sa.Column("plays", sa.Integer, nullable=False),
    sa.Column("answered_at", sa.DateTime, nullable=False),  # UTC
)
