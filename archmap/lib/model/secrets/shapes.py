"""Secrets that their own shape gives away, and values that are plainly none."""

import re
from itertools import pairwise

from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets.names import Secrecy

MASK = "***"

_ISSUED = (  # by a service, with a prefix of its own
    r"(?:[spr]k|whsec|gsk|xai|pplx|key|hf|r8|npm|pypi|gh[pousr]|github_pat|gl(?:pat|ptt|rt|dt|sa|c)|xox[a-z]|xapp"
    r"|shp(?:at|ca|pa|ss)|do[opr]_v1|sq0[a-z]{3}|lin_api|ntn|secret|sbp|pcsk|lsv2|tvly|nvapi|sntrys|dckr_pat|xkeysib"
    r"|PMAK|NRAK|GOCSPX)[-_][\w-]{16,}",
    r"(?:AIza|ATATT|LTAI|AKID|AGE-SECRET-KEY-1)[\w-]{16,}",
    r"(?:SG|ya29|hv[sb]|dp\.pt)\.[\w.-]{20,}",
    r"(?:dapi|SK)[0-9a-f]{32}\b",
    r"eyJ[\w-]{8,}\.[\w.-]{8,}",  # a JSON web token
)
# Not the name of a file or of its folder.
_TOKEN = lazy(rf"(?<![A-Za-z0-9_-])(?>{'|'.join(_ISSUED)})(?!\.[a-z]{{1,6}}\b|/[\w/.-]*\.[a-z])", re.ASCII)
_SURE = lazy(
    r"(?<![A-Za-z0-9])A[KS]IA[A-Z0-9]{16}\b|(?<!\d)\d{6,12}:AA[\w-]{30,}"  # AWS, Telegram
    r"|\$(?:2[aby]\$\d\d|argon2\w+)\$[\w$./+=,]{20,}|pbkdf2[_:]sha\d+[$:][\w$./+=]{20,}",  # password hashes
    re.ASCII,
)
_SHORTEST_TOKEN = 19  # what the two patterns above or `_LONG_WORD` match has no fewer characters, and no space
_PEM = lazy(r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]+-----|$)")
_URL = lazy(r"""(?<=://)[^\s"'`]+""")
_USER_AND_PASSWORD = lazy(r"^([^/:@]*:)(?!\d+(?:[/?]|$))(.+)(?=@[\w\[{$\ufffc])")
_USER_ALONE = lazy(r"^[^/:@]+(?=@)")
# Credentials in connection strings that are no URL: Go's MySQL driver, and Oracle.
_DSN = lazy(r"(\w:)[^\s@\"']{1,200}(?=@(?:tcp|unix)\()|((?:thin|oci):\w+/)[^\s@]{1,200}(?=@)")
_WEBHOOK = lazy(
    r"(?i)^(hooks\.slack\.com/\w+/|(?:\w+\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/|hooks\.zapier\.com/hooks/"
    r"|[\w.-]*\.office(?:365)?\.com/webhook\w*/|open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/v\d/hook/"
    r"|maker\.ifttt\.com/.*/key/|hc-ping\.com/)[\w/@-]*\d[\w/@-]*"
)
_HOOK_PATH = lazy(r"(?i)hook|token|key|secret|/bot")
_SEGMENT = lazy(r"(?<=[/=])[\w-]{16,}(?![\w.-])", re.ASCII)
_SCHEME_NAME = lazy("(?:Bearer|Basic|Token|Bot|ApiKey) +")
_SCHEME = lazy(rf"\b({_SCHEME_NAME.pattern})([\w.~+/=-]{{8,}})", re.ASCII)
# A word of its own: neither a part of a path or a dotted name, nor a function that is called.
_LONG_WORD = lazy(r"(?<![\w./\\+@#-])[\w+][\w+/-]{19,}+={0,2}(?![(\\]|[.:]+\w)", re.ASCII)

_PIECE = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SPEAKABLE = lazy(r"(?=.*[AEIOUaeiou])[A-Za-z][a-z]{2,}")
_HEX = lazy(r"(?i)[0-9a-f-]+")
_ENCODED = lazy(r"[\w+/-]{20,}={0,2}", re.ASCII)
_PASSWORD = lazy(r"(?=[A-Za-z])(?=.*[A-Z])(?=.*[a-z])(?=.*\d)(?=.*[!#$])[A-Za-z\d!#$@%&*]{8,40}")
_DIGEST = lazy(r"(?i)(?:sha\d+|md5)[-:]")
_WORDS = lazy(r"(?:(?:[^\W\d_]++(?:\d{1,3}+[a-z]?)?|\d{1,8}+[a-z]{0,3})?(?:[-_./:, *{}<>\ufffc]+|$))++")
_PLACEHOLDER = lazy(r"\$?\{[\w.: ()\[\]'\",]*\}|\{\{.*?\}\}|\$[A-Z_]+\b|%\(\w+\)s|%s|<[\w -]+>")
_NO_SECRET = lazy(
    r"(?i)[\W_]*(?:(?:bearer|basic|token|digest|oauth2?|jwt|none|null|true|false|required|optional|include|omit"
    r"|same-origin|utf-?8|ascii|hex|base64|[hre]s\d{3}|sha-?\d+|md5|password|secret|string|undefined)[\W_]*)?"
)


def masked_shapes(text: str) -> str:
    """Less its private keys, issued tokens and the credentials in its URLs."""
    if "://" in text:
        text = _URL.sub(lambda url: _masked_address(url[0]), text)
    if "@" in text:
        text = _DSN.sub(lambda found: (found[1] or found[2]) + MASK, text)
    if len(text) < 14:
        return text
    if "-----BEGIN" in text:
        text = _PEM.sub(MASK, text)
    if _has_long_word(text):
        text = _TOKEN.sub(lambda found: found[0] if _is_name(found[0]) else MASK, _SURE.sub(MASK, text))
    if _SCHEME_NAME.search(text):
        text = _SCHEME.sub(lambda found: found[0] if _is_name(found[2]) else found[1] + MASK, text)
    return text


def masked_random_words(text: str) -> str:
    return _LONG_WORD.sub(lambda word: MASK if is_random(word[0]) else word[0], text) if _has_long_word(text) else text


def _has_long_word(text: str) -> bool:
    return max(map(len, text.split(" "))) >= _SHORTEST_TOKEN


def is_secret(value: str, secrecy: Secrecy) -> bool:
    """Whether a text must go as a whole, given what its name or its place says."""
    if secrecy is Secrecy.DESCRIPTIVE:
        return False
    if secrecy is Secrecy.UNKNOWN:
        return is_random(value) or _PASSWORD.fullmatch(value) is not None
    literal = _PLACEHOLDER.sub("", value)
    if _NO_SECRET.fullmatch(literal) or (literal.startswith(("/", "./", "~/")) and is_words(literal.lstrip("~"))):
        return False
    if "://" in value:  # the address is worth showing, and `masked_shapes` takes its credentials
        return secrecy is Secrecy.CERTAIN and not value.startswith("http")
    is_one_word = len(literal) >= 8 and literal.isascii() and " " not in literal
    return secrecy is Secrecy.CERTAIN or (is_one_word and not is_words(literal) and any(map(str.isalpha, literal)))


def is_words(value: str) -> bool:
    """As in `reset-password`, `oauth2_tokens` or `raw/2024/orders.csv`."""
    return _WORDS.fullmatch(value) is not None and not is_random(value)


def is_random(value: str) -> bool:
    """Generated text changes case every second character or so, where a name runs in words. Hexadecimal is a digest."""
    if len(value) < 20 or not _ENCODED.fullmatch(value) or _HEX.fullmatch(value) or _DIGEST.match(value):
        return False
    runs = [run for run in re.split(r"[-_/]", value) if not _HEX.fullmatch(run)]
    pieces = [_PIECE.findall(run) for run in runs]
    changes = sum(len(each) - 1 for each in pieces if each)
    numbers = sum(first.isdigit() or second.isdigit() for each in pieces for first, second in pairwise(each))
    length = sum(map(len, runs))
    in_words = sum(len(piece) for each in pieces for piece in each if _SPEAKABLE.fullmatch(piece))
    return length >= 16 and changes + numbers / 2 >= 0.4 * length and in_words < 0.6 * length


def _is_name(token: str) -> bool:
    """`sk-learn-model-selection` has a token's prefix, and `key_3f2a9c1d_add_users` too."""
    runs = re.split(r"[-_./]", token)
    return not is_random(token) and all(len(run) < 8 + 5 * bool(_HEX.fullmatch(run)) or is_words(run) for run in runs)


def _masked_address(address: str) -> str:
    """What follows the `://` of a URL."""
    address = _USER_AND_PASSWORD.sub(
        lambda found: found[1] + MASK if _PLACEHOLDER.sub("", found[2]).strip("\ufffc") else found[0], address
    )
    address = _USER_ALONE.sub(lambda user: MASK if is_secret(user[0], Secrecy.POSSIBLE) else user[0], address)
    address = _WEBHOOK.sub(rf"\g<1>{MASK}", address)

    def segment(found: re.Match[str]) -> str:
        secrecy = Secrecy.POSSIBLE if _HOOK_PATH.search(address, 0, found.start()) else Secrecy.UNKNOWN
        return MASK if is_secret(found[0], secrecy) else found[0]

    return _SEGMENT.sub(segment, address)
