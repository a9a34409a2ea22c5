"""A small symbolic evaluator over `model.code`, shared by every framework.

Values are immutable, and each result is a function of the source alone. So any file can be evaluated at any time, and
its findings hold until something that it read changes. What belongs to a library is never run: using it builds a
term, such as `Made(Member(Made(Library("fastapi.APIRouter")), "get"), ...)`, which framework rules recognise.
"""
