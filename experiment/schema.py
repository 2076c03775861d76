"""The tables of a study's database. Answers are added and never changed."""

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
    sa.Column("place", sa.Integer, nullable=False, server_default="0"),
    # active, dropped, screened_out, finished or withdrawn
    sa.Column("status", sa.Text, nullable=False, server_default="active"),
    sa.Column("worker", sa.Text),
    sa.Column("assignment", sa.Text),
    sa.Column("browser", sa.Text),
    sa.Column("ended_at", sa.DateTime),  # UTC
    # What the exclusion rules look at, set on finishing.
    sa.Column("missed_catches", sa.Integer),
    sa.Column("focus_losses", sa.Integer),
    sa.Column("median_rt_ms", sa.Integer),
    sa.Index("one_place_for_each_worker", "kind", "worker", unique=True),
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
    sa.Column("focus_losses", sa.Integer),
)

# Everything else that a participant sends: headphone checks, catch trials, the questionnaire.
records = sa.Table(
    "records",
    metadata,
    sa.Column("participant_id", sa.ForeignKey("participants.id"), primary_key=True),
    sa.Column("step", sa.Text, primary_key=True),
    sa.Column("data", sa.JSON, nullable=False),
    sa.Column("recorded_at", sa.DateTime, nullable=False),  # UTC
)

payments = sa.Table(
    "payments",
    metadata,
    sa.Column("participant_id", sa.ForeignKey("participants.id"), primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),  # reward or bonus
    sa.Column("cents", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),  # owed, sending or paid
)

facts = sa.Table(
    "facts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)
