"""Whether a call's arguments fit a signature."""

from archmap.lib.languages.offers import Signature
from archmap.lib.model import code


def fits(call: code.Call, signature: Signature, *, is_python: bool) -> bool:
    """What is spread into a call may be anything that it lacks."""
    given = sum(type(argument) is not code.Spread for argument in call.args)
    has_more = given < len(call.args)
    star = next((n for n, word in enumerate(signature) if word.startswith("*")), len(signature))
    takes_more = any(word.startswith("*") and word[1:2] not in ("", "*") for word in signature)
    if given > star and not takes_more:
        return False
    required = {n: word for n, word in enumerate(signature) if word[0] != "*" and word[-1] != "="}
    if not is_python:
        return has_more or all(position < given for position in required)
    keywords = {name for name, _ in call.keywords}
    filled = {word.removesuffix("=") for word in signature[: min(given, star)]}
    known = {"", *(word.removesuffix("=") for word in signature)} - filled
    if not keywords <= known and not any(word.startswith("**") for word in signature):
        return False
    missing = [n for n, name in required.items() if name not in filled | keywords and not (has_more and n < star)]
    return not missing or "" in keywords
