"""Database format 2: places, recruiters' ids, quality, other records, payments and facts."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    columns: list[sa.Column] = [
        sa.Column("place", sa.Integer, nullable=False, server_default="0"),
        sa.Column("status", sa.Text, nullable=False, server_default="active"),
        *(sa.Column(name, sa.Text) for name in ("worker", "assignment", "browser")),
        sa.Column("ended_at", sa.DateTime),
        *(
            sa.Column(name, sa.Integer)
            for name in ("missed_catches", "focus_losses", "median_rt_ms")
        ),
    ]
    for column in columns:
        op.add_column("participants", column)
    op.create_index("one_place_for_each_worker", "participants", ["kind", "worker"], unique=True)
    # In format 1, to have answered every test clip was to have finished.
    op.execute(
        """
        UPDATE participants SET status = 'finished'
        WHERE (SELECT count(DISTINCT item) FROM answers WHERE participant_id = participants.id)
            = (SELECT count(*) FROM clips WHERE design_id = participants.design_id
               AND role = 'test')
        """
    )
    op.add_column("answers", sa.Column("focus_losses", sa.Integer))
    op.create_table(
        "records",
        sa.Column("participant_id", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("step", sa.Text, primary_key=True),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Column("recorded_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "payments",
        sa.Column("participant_id", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("cents", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_table(
        "facts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
