"""Schedules: cron expressions in local time."""

from datetime import datetime

from agent_core.errors import DeskhandError

_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


def checked_schedule(text: str) -> str:
    from cronsim import CronSim, CronSimError

    cron = _NAMED.get(text.strip().lower(), " ".join(text.split()))
    try:
        if len(cron.split()) != 5:
            raise CronSimError("It needs five fields")
        next(CronSim(cron, datetime.now()))
    except (CronSimError, StopIteration) as error:
        raise DeskhandError(
            f"“{text}” is not a schedule. {str(error) or 'That day never comes'}. Give the minute, "
            "hour, day, month and weekday, as in “0 9 * * MON” for Mondays at 09:00.",
            "usage",
        ) from None
    return cron


def next_time(cron: str, after: float) -> float:
    """A time that daylight saving skips comes at the change. One that it repeats comes once."""
    from cronsim import CronSim
    from tzlocal import get_localzone

    moments = CronSim(cron, datetime.fromtimestamp(after, get_localzone()))
    return next(moment.timestamp() for moment in moments if moment.timestamp() > after)


def in_words(cron: str) -> str:
    from cronsim import CronSim

    return CronSim(cron, datetime.now()).explain()
