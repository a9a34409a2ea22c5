"""What a caller must send to pass a library's authentication."""

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Class, Frame, Instance, Library, Made, Value, known_text, links, name_of, text
from archmap.lib.model.facts import HOLE
from archmap.lib.model.index import Credential

_BEARER = Credential("bearer token", "header", "Authorization")
_BASIC = Credential("basic", "header", "Authorization")
_SESSION = Credential("session", "cookie")
_BY_NAMES = (
    # FastAPI, Ninja, Litestar, Django REST framework and Simple JWT, Flask's extensions, Express's and Koa's middleware
    (_BEARER, "OAuth2PasswordBearer OAuth2AuthorizationCodeBearer HTTPBearer OpenIdConnect HttpBearer JWTAuth"),
    (_BEARER, "OAuth2PasswordBearerAuth JWTAuthentication OAuth2Authentication jwt_required HTTPTokenAuth"),
    (_BEARER, "express-jwt koa-jwt express-oauth2-jwt-bearer bearerAuth"),
    (_BASIC, "HTTPBasic HttpBasicAuth BasicAuthentication HTTPBasicAuth express-basic-auth koa-basic-auth basicAuth"),
    (Credential("token", "header", "Authorization"), "TokenAuthentication"),
    (Credential("JWT", "cookie", "token"), "JWTCookieAuth"),
    (Credential("API key", "header"), "APIKeyHeader"),
    (Credential("API key", "query"), "APIKeyQuery"),
    (Credential("API key", "cookie"), "APIKeyCookie"),
    (_SESSION, "SessionAuth SessionAuthentication django_auth django_auth_superuser django_auth_is_staff"),
    (_SESSION, "login_required fresh_login_required permission_required staff_member_required"),
    (_SESSION, "LoginRequiredMixin PermissionRequiredMixin connect-ensure-login"),
)
_CREDENTIALS = {name: credential for credential, names in _BY_NAMES for name in names.split()}
_PASSPORT_STRATEGIES = {"jwt": _BEARER, "bearer": _BEARER, "basic": _BASIC, "session": _SESSION}
_NAME_OPTIONS = ("name", "param_name", "header", "auth_header", "key")


def credential_of(at: Frame, guard: Value) -> Credential | None:
    """Of a library's guard, or of the project's subclass of one. What made it says more than its own name."""
    cls = api.class_of(guard)
    terms = api.ancestry(at, cls).library_bases if type(cls) is Class else (guard,)
    for term in filter(api.package_of, terms):
        for link in reversed(list(links(term))):
            if found := _of_link(link):
                call = guard.call if type(guard) is Instance else next(api.calls_in(term), None)
                return _with_options(at, found, cls, call)
    return None


def _of_link(link: Value) -> Credential | None:
    if type(link) is Made and "passport" in api.package_of(link):
        return _PASSPORT_STRATEGIES.get(known_text(link.argument(0)))
    by_package = _CREDENTIALS.get(link.package) if type(link) is Library else None
    return by_package or _CREDENTIALS.get(name_of(link))


def _with_options(at: Frame, found: Credential, cls: Value, call: Made | None) -> Credential:
    given = [call.keyword(*_NAME_OPTIONS)] if call else []
    given += [api.inherited_member(at, cls, "param_name")] if type(cls) is Class else []
    name = next(filter(None, map(known_text, given)), found.name) if found != _SESSION else ""
    is_oauth = call is not None and "Password" in name_of(call)
    issuer = call.argument(0 if is_oauth else None, "tokenUrl", "token_url") if call else None
    return replace(found, name=name, issuer=text(issuer).replace(HOLE, "{}") if type(issuer) is str else "")
