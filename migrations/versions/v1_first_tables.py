"""Database format 1: designs, clips, participants and answers."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "designs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("settings", sa.Text, nullable=False, unique=True),
        sa.Column("bank", sa.Text, nullable=False),
    )
    op.create_table(
        "clips",
        sa.Column("design_id", sa.Integer, sa.ForeignKey("designs.id"), primary_key=True),
        sa.Column("item", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("block", sa.Text),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("latents", sa.JSON, nullable=False),
        sa.Column("truths", sa.JSON, nullable=False),
        sa.Column("poses", sa.JSON, nullable=False),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("token_sha256", sa.Text, nullable=False, unique=True),
        sa.Column("design_id", sa.Integer, sa.ForeignKey("designs.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("order_key", sa.Text, nullable=False),
        sa.Column("consented_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "answers",
        sa.Column("participant_id", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("item", sa.Text, primary_key=True),
        sa.Column("task", sa.Text, primary_key=True),
        sa.Column("truth", sa.Text, nullable=False),
        sa.Column("response", sa.Text, nullable=False),
        sa.Column("trial", sa.Integer, nullable=False),
        sa.Column("rt_ms", sa.Integer),
        sa.Column("plays", sa.Integer, nullable=False),
        sa.Column("answered_at", sa.DateTime, nullable=False),
    )
