from fastapi import FastAPI

from .books.routes import router as books
from .loans.routes import router as loans

PREFIX = "/api"

app = FastAPI()
app.include_router(books, prefix=f"{PREFIX}/books")
app.include_router(loans, prefix=f"{PREFIX}/loans")
