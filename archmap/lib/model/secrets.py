"""Keeps passwords, tokens and keys out of everything that ArchMap writes."""

import re

MASK = "***"
_SECRET_WORDS = (
    r"(?:pass(?:word|wd|phrase)|pwd|(?<![a-z])pw|secret|token|credentials?|authorization"
    r"|(?:api|access|private|secret|signing|encryption)[_-]?key)"
)
_SECRET_NAME = re.compile(rf"(?i)(?:{_SECRET_WORDS}|(?:^|[_.-])(?:pass|auth|salt))$")
_SECRET_HINT = re.compile("pass|pw|secret|token|credential|authorization|key")  # spares most texts the slow patterns
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)")
_NAMED = rf"""{_SECRET_WORDS}["'\]),]{{0,3}}"""
_NAMED_LITERAL = re.compile(
    rf"""(?i)({_NAMED}(?:: ?[\w |]{{1,30}})? ?(?:[=!]?==?|:|(?<=["'],)) ?[bf]?(["']))(?!/)[^"'\n]+(?=\2)"""
)
_NAMED_CHOICES = re.compile(rf"""(?i)({_NAMED} (?:not )?in [(\[{{])["'][^)\]}}]*""")
# In a URL or in prose, but not a keyword argument, which follows a bracket or a comma.
_NAMED_OPTION = re.compile(rf"""(?i)((?:^|[?&;]|(?<![,(]) )[\w-]{{0,30}}{_SECRET_WORDS}=)(?!=)[^\s&;"'{{$]+""")
_KNOWN_TOKEN = re.compile(
    r"\b(?:(?:sk|pk|rk)[-_][\w-]{20,}|gh[pousr]_\w{20,}|xox[abp]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{30,}"
    r"|eyJ[\w-]{10,}\.[\w.-]{20,}|(?<=Bearer )[\w.~+/-]{12,})"
)


def is_secret_name(name: str) -> bool:
    """Whether a variable or key of this name would hold a credential."""
    return _SECRET_NAME.search(name) is not None


def masked(text: str) -> str:
    """Code or prose, less the credentials in its URLs, assignments and comparisons."""
    if "@" in text:
        text = _URL_PASSWORD.sub(rf"\g<1>{MASK}", text)
    if ("=" in text or "'" in text or '"' in text) and _SECRET_HINT.search(text.lower()):
        text = _NAMED_LITERAL.sub(rf"\g<1>{MASK}", text)
        text = _NAMED_CHOICES.sub(rf"\g<1>{MASK}", text)
        text = _NAMED_OPTION.sub(rf"\g<1>{MASK}", text)
    return _KNOWN_TOKEN.sub(MASK, text) if len(text) >= 19 else text
