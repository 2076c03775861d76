"""What a planned study would cost."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from ..experiment.recruiting.campaign import recruiter_class
from ..experiment.study import Study

_HOURLY = Decimal(12)  # where the study file sets no reward


def pricing(
    study: Study, fee: float | None
) -> tuple[Callable[[int, dict[str, int]], tuple[int, float]], str]:
    """The minutes and the cost of so many people who hear so many clips; and how, in words."""
    settings, recruit = study.settings, study.settings.recruit
    share = recruiter_class(recruit.service).usual_fee if fee is None else fee
    hourly = recruit.reward * 60 / study.minutes() or _HOURLY

    def estimated(each: dict[str, int]) -> int:
        blocks = {
            name: block.model_copy(
                update={"per_participant": each.get(name, block.per_participant)}
            )
            for name, block in settings.blocks.items()
        }
        unset = recruit.model_copy(update={"minutes": None})
        return replace(
            study, settings=settings.model_copy(update={"blocks": blocks, "recruit": unset})
        ).minutes()

    def price(people: int, each: dict[str, int]) -> tuple[int, float]:
        minutes = round(study.minutes() * estimated(each) / estimated({}))
        answers = [len(block.tasks) * each[name] for name, block in study.blocks.items()]
        most = max(answers) if settings.assignment.blocks == "between" else sum(answers)
        pay = hourly * minutes / 60 + recruit.bonus + recruit.bonus_per_correct * most
        return minutes, round(float(people * pay) * (1 + share), 2)

    source = "from recruit.reward" if recruit.reward else "assumed, as recruit.reward is not set"
    return price, (
        f"Pay is {hourly:.2f} {recruit.currency} an hour ({source}), with any bonus in full and "
        f"{share:.0%} in fees (--fee). Excluded people are paid too, so allow for more."
    )
