from datetime import date

CENTS_A_DAY = 20


def late_fee(due: date, today: date) -> int:
    """What a late return costs, in cents."""
    return max((today - due).days, 0) * CENTS_A_DAY
