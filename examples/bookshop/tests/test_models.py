from api.db.models import Loan


def test_a_loan_needs_a_book():
    assert not Loan.__table__.c.book_id.nullable
