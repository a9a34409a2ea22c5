from typing import Annotated

from fastapi import Depends
from sqlalchemy import create_engine
from sqlalchemy.orm import Session

engine = create_engine("sqlite://")


def open_session():
    with Session(engine) as session, session.begin():
        yield session


Database = Annotated[Session, Depends(open_session)]
