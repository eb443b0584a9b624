"""SQL functions of our own, for what analysts often ask and small models can't write."""

GROWTH_USAGE = (
    "growth() takes two columns: the amount, and then the period, such as a year. To compare "
    "groups, add GROUP BY before ORDER BY."
)
_SORTS_BY_TIME = r"([A-Z]{2} ?)?\d{4}(\W?([QH]\d|\d\d))?|[QH]\d"

MACROS = (
    # Text such as "Q4 2023" or "March" would sort, but not by time.
    f"""CREATE MACRO _in_time(period) AS CASE
        WHEN typeof(period) != 'VARCHAR' OR period IS NULL
            OR regexp_full_match(period::VARCHAR, '{_SORTS_BY_TIME}')
        THEN period
        ELSE error('growth() needs periods that sort by time: dates, years, 2024-03 or 2024 Q1.')
    END""",
    """CREATE MACRO _sum_in(amount, period, wanted) AS list_sum(
        [one[1] FOR one IN list_zip(list(amount), list(period)) IF one[2] = wanted]
    )""",
    # In percent, from the first period's sum to the last one's.
    """CREATE MACRO growth(amount, period) AS 100 * (
        _sum_in(amount, period, max(_in_time(period))) - _sum_in(amount, period, min(period))
    ) / nullif(abs(_sum_in(amount, period, min(period))), 0)""",
)
