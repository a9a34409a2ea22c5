"""A small symbolic evaluator over `model.code`, shared by every framework.

Values are immutable, and each result is a function of the source alone. So any file can be evaluated at any time, and
its findings hold until something that it read changes. A library is never run: using it builds a *term*, a record of
the calls and attributes that were applied to it, such as `library.App().get("/x")`. Plug-ins' rules match terms.

A function's *summary* is one run of its body with unknown arguments. It is run again, *specialised*, for arguments
that are relevant to the map (relevance.py). A *note* is a finding and its place. Every limit is in limits.py.
"""
