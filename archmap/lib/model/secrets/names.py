"""What a name says of the value that it holds, in English, French and Chinese."""

import unicodedata
from enum import IntEnum
from functools import lru_cache

from archmap.lib.model.regexes import lazy


class Secrecy(IntEnum):
    DESCRIPTIVE = 0  # says something about a value: `token_url`, `max_tokens`, `commit`
    UNKNOWN = 1
    POSSIBLE = 2  # `key`, `token_github`: a secret unless the value is made of words
    CERTAIN = 3


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# The patterns read a name as lower-case words, each followed by `_`.
_KEY_KINDS = _any_of(
    "api access private priv secret signing sign encryption encrypt crypto account app application auth client consumer"
    " licen[cs]e master service subscription admin ssh hmac jwt aes fernet deploy webhook shared"
)
_CERTAIN = lazy(
    r"(?:pass_?(?:word|wd|phrase|code)|pwd|pswd|secret|credential|mots?_?de_?passe|(?<![a-z])(?:pw|mdp|cred|psk)"
    rf"|{_KEY_KINDS}_?key(?:_id)?|secret_id|(?<![a-z])clef?s?_?(?:d_|de_)?(?:api|secrete|privee|acces|chiffrement|signature)"
    r"|(?:api|access|auth|refresh|bearer)_?token)s?_|(?:密码|密碼|口令|密钥|密鑰|秘钥|私钥|金鑰|令牌|凭证|凭据|授权码)_?"
)
# These have other meanings, so they are certain only at the end of a name.
_CERTAIN_AT_END = lazy(
    r"(?:token|authori[sz]ation|(?<![a-z])(?:(?:db|smtp|ftp|user|admin)?pass|o?auth|salt|pepper|pin|jeton|bearer))_"
)
_POSSIBLE = lazy(
    r"(?:key|token|(?<![a-z])(?:clef?|jeton|appid|otp|signature|sig|cookie|session|jwt|pat|sas|webhook|hmac|dsn))s?_"
)
_QUALIFIERS = lazy(
    _any_of(
        r"\d+ prod production dev development test staging stage local qa live old new previous default value hash"
        " hashed b base hex plain raw str string header acces d de api"
    )
    + "_"
)
_ABOUT = _any_of(
    "url uri endpoint path file filename dir folder route name type kind length len size count limit budget ttl"
    " timeout expiry expires expire expiration lifetime age seconds minutes hours days field column col attr label"
    " prefix suffix pattern regex format template subject message msg text help hint policy algorithm alg method mode"
    " scheme provider backend class model table env var arn ref version enabled required rounds id usage host port"
    " region scope error hasher validator strategy style location view page form manager store user username email"
    " param separator"
    " 长度 有效期 地址 路径 类型 数量 时间 文件 名称 策略"
)
_ENDS_IN_DESCRIPTION = lazy(rf"(?:(?<![a-z]){_ABOUT}s?_(?:in_|at_|ms_|s_|sec_)?)$")
_STARTS_WITH_DESCRIPTION = lazy(
    _any_of(
        "max min num n nb total count is has use show require allow enable per first second pad eos bos unk sep cls"
        " mask stop start end url chemin fichier duree longueur taille nombre nom type"
    )
    + "_|最大|最小"
)
_PUBLIC = lazy(
    r"(?<![a-z])(?:(?:primary|foreign|sort|partition|unique|cache|public|routing|idempotency|group|join|merge|index"
    r"|object|row|lookup|business|natural|surrogate|range|hash)_?key|cle_(?:primaire|etrangere|publique|de_tri)"
    r"|hash|digest|checksum|sha|md|commit|rev|revision|etag|fingerprint|uuid|guid|image)s?_(?:\d+_)?$"
)
_WORD = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_ACCENT = lazy("[\u0300-\u036f]")
_DESCRIPTION_IN_CHINESE = lazy(rf"(?<=[^\x00-\x7f])(?={_ABOUT}$)")


@lru_cache(maxsize=16_384)
def secrecy(name: str) -> Secrecy:
    if not name.isascii():
        name = _DESCRIPTION_IN_CHINESE.sub("_", _ACCENT.sub("", unicodedata.normalize("NFKD", name)))
    words = "".join(f"{word.lower()}_" for word in _WORD.findall(name[-100:]))
    is_described = bool(_ENDS_IN_DESCRIPTION.search(words))
    if found := [*_CERTAIN.finditer(words)]:
        is_described = is_described and found[-1].end() < len(words)
        return Secrecy.DESCRIPTIVE if is_described or _STARTS_WITH_DESCRIPTION.match(words) else Secrecy.CERTAIN
    if is_described:
        return Secrecy.DESCRIPTIVE
    if found := [*_CERTAIN_AT_END.finditer(words)]:
        if _STARTS_WITH_DESCRIPTION.match(words):
            return Secrecy.DESCRIPTIVE
        return Secrecy.POSSIBLE if _QUALIFIERS.sub("", words[found[-1].end() :]) else Secrecy.CERTAIN
    if _PUBLIC.search(words):
        return Secrecy.DESCRIPTIVE
    return (
        Secrecy.POSSIBLE if _POSSIBLE.search(words) and not _STARTS_WITH_DESCRIPTION.match(words) else Secrecy.UNKNOWN
    )


def within(outer: Secrecy, name: str) -> Secrecy:
    """The secrecy of a key in a mapping: all that `credentials` holds is secret, but a `url` or the like."""
    own = secrecy(name)
    if outer is Secrecy.CERTAIN:
        return Secrecy.POSSIBLE if own is Secrecy.DESCRIPTIVE else outer
    return max(own, outer) if outer is Secrecy.POSSIBLE and own is Secrecy.UNKNOWN else own
