"""A forecast from a table of sprints and an amount of work."""

from collections.abc import Sequence
from datetime import date

from pointbot.forecast import wording
from pointbot.forecast.question import ForecastError, Question
from pointbot.forecast.result import Alternative, ForecastResult, run_backtest
from pointbot.scale import POINTS
from pointbot.words import counted
from pointbot_estimators.forecast.cost import Charge
from pointbot_estimators.forecast.history import Sprint
from pointbot_estimators.forecast.pace import MIN_SPRINTS, fit_pace
from pointbot_estimators.forecast.simulation import simulate


def ended_by(sprints: Sequence[Sprint], start: date) -> list[Sprint]:
    """A forecast may not know of what happens after its start."""
    known = [sprint for sprint in sprints if sprint.end <= start]
    if len(known) < MIN_SPRINTS <= len(sprints):
        raise ForecastError(
            f"Too little history: a forecast needs {MIN_SPRINTS} finished sprints, and "
            f"{len(known)} had ended by {start}.",
            hint="Give a later {start}.",
        )
    return known


def forecast_sprints(
    sprints: Sequence[Sprint], remaining: float, question: Question
) -> ForecastResult:
    start, calendar = question.start, question.calendar
    known = ended_by(sprints, start)
    measured = fit_pace(known, calendar)
    pace = measured.scaled(question.share)
    growth = pace.fixed_at(question.growth) if question.growth else None
    result = ForecastResult(
        title=f"{wording.amount(remaining)} points",
        question=question,
        scale=POINTS,
        forecast=simulate(pace, remaining, start, calendar, growth),
        pace_from="sprints",
        state="under way" if remaining else "finished",
        charge=Charge(question.share),
        growth=question.growth or 0,
        backtest=run_backtest(known, question) if question.backtest else None,
    )
    if growth:
        frozen = simulate(pace, remaining, start, calendar)
        result.alternatives.append(Alternative("without_growth", "If nothing is added", frozen))
    source = counted(len(pace.periods.ends), "sprint")
    result.assumptions = [
        *wording.pace_assumptions(measured, "points", source),
        f"{question.focus or 100:g}% of the pace goes to this work.",
        f"{question.growth:g} points are added in each sprint." if growth else "No work is added.",
        *wording.calendar_assumptions(result.forecast),
    ]
    result.warnings = list(wording.pace_warnings(result.forecast, pace))
    if later := len(sprints) - len(known):
        result.warnings.append(f"Left out {counted(later, 'sprint')} ending after {start}.")
    return result
