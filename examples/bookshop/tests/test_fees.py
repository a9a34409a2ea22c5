from datetime import date

from api.loans.fees import late_fee


def test_two_days_late():
    assert late_fee(date(2030, 1, 1), date(2030, 1, 3)) == 40
