from datetime import date, timedelta

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from ..db.models import Book, Loan
from ..db.session import Database
from .fees import late_fee

router = APIRouter()


class LoanRequest(BaseModel):
    book_id: int
    days: int = Field(14, ge=1, le=28)


@router.post("")
def borrow(request: LoanRequest, session: Database):
    book = session.get(Book, request.book_id)
    if book is None:
        raise HTTPException(404)
    if book.copies == 0:
        raise HTTPException(409)
    book.copies -= 1
    due = date.today() + timedelta(request.days)
    session.add(Loan(book_id=book.id, due=due))
    return {"due": due}


@router.delete("/{loan_id}")
def give_back(loan_id: int, session: Database):
    loan = session.get(Loan, loan_id)
    if loan is None:
        raise HTTPException(404)
    session.get(Book, loan.book_id).copies += 1
    session.delete(loan)
    return {"fee": late_fee(loan.due, date.today())}
