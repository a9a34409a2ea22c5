from fastapi import APIRouter, Query
from sqlalchemy import select

from ..db.models import Book
from ..db.session import Database

router = APIRouter()


@router.get("")
def search_books(session: Database, title: str = "", limit: int = Query(20, le=100)) -> list[str]:
    """Titles that hold a word."""
    return list(session.scalars(select(Book.title).where(Book.title.contains(title)).limit(limit)))
