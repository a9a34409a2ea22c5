"""Outgoing HTTP: fetch, axios, ky, jQuery, generated clients, requests, httpx and aiohttp."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    PYTHON,
    SCRIPT,
    Either,
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Value,
    calls_in,
    entry,
    links,
    name_of,
    package_of,
    place_of,
    root,
    text,
    texts,
)
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import BaseUrl, Proxied, Requested
from archmap.lib.model.regexes import lazy

_CLIENTS = ("axios", "ky", "ofetch", "got", "superagent", "openapi-fetch", "redaxios", "requests", "httpx", "aiohttp")
rules = Rules(*_CLIENTS)

VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_SPELLINGS = {spelled: verb.upper() for verb in VERBS for spelled in (verb, verb.upper(), f"${verb}")} | {
    "del": "DELETE"
}
_BASE_KEYS = ("baseURL", "baseUrl", "base_url", "prefixUrl")
_REWRITES = (code.Const("rewrite"), code.Const("pathRewrite"))
_CLIENT_NAME = lazy(r"(?i)axios|http|api|client|request|agent|service|^\$$|jquery")
_URL = lazy(rf"(?:https?:/|{HOLE}+)?/\S*$")


@rules.on_call("fetch", "$fetch", "ofetch", "useFetch", "useLazyFetch", "useSWR", "EventSource", "sendBeacon")
def _fetch(at: Frame, call: Made) -> Value:
    url, options = call.argument(0), call.argument(1)
    if type(url) is Made and name_of(url) == "Request":
        options = url.argument(1)
        url = url.argument(0)
    if type(url) is str and url.isupper() and url.lower() in VERBS:  # React Native's `fetch("GET", url)`
        url, options = options, Mapping({"method": url})
    if at.language is SCRIPT:
        default = "POST" if name_of(call) == "sendBeacon" else "GET"
        note_request(at, call, _method(options, default), url, text(entry(options, *_BASE_KEYS) or ""))
    return None


@rules.on_call(*_SPELLINGS)
def _verb(at: Frame, call: Made) -> Value:
    first = call.argument(0, "url")
    is_client = _is_client(call)
    url = entry(first, "url") if type(first) is Mapping else first
    takes_handler = any(type(given) is Function for given in call.args[1:]) and not is_client
    if isinstance(url, str | Either) and not takes_handler and (is_client or _may_be_client(at, call, url)):
        _client_request(at, call, _SPELLINGS[name_of(call)], url)
    return None


@rules.on_call("request", "$request", "ajax", "axios", "$axios", "$http", "ky", "create()", "extend()", "stream")
def _configured(at: Frame, call: Made) -> Value:
    """The method is an argument: `axios({url, method})`, `requests.request("GET", url)`."""
    first, second = call.argument(0, "method"), call.argument(1, "url")
    config = next((given for given in (first, second) if entry(given, "url") is not None), None)
    if config is not None:
        method, url = _method(config, "GET"), entry(config, "url")
    else:
        method, url = (first, second) if at.language is PYTHON else (_method(second, "GET"), first)
    if isinstance(url, str | Either) and (_is_client(call) or _may_be_client(at, call, url)):
        _client_request(at, call, method, url, entry(config, *_BASE_KEYS))
    return None


@rules.on_call("open", "urlopen")
def _open(at: Frame, call: Made) -> Value:
    if name_of(root(call)) == "XMLHttpRequest":
        note_request(at, call, call.argument(0), call.argument(1), "")
    elif package_of(call) == "urllib":
        note_request(at, call, "GET", call.argument(0, "url"), "")
    return None


@rules.on_project_call
def _wrapped(at: Frame, call: Made) -> None:
    """A generated client, or a wrapper too intricate to follow down to its own request."""
    config = next((given for given in call.args[:2] if entry(given, "url", "path") is not None), None)
    url = call.args[0] if config is None else entry(config, "url", "path")
    method = entry(config, "method") or _SPELLINGS.get(name_of(call))
    if method is None or not text(url).startswith("/") or any(type(given) is Function for given in call.args):
        return
    followed = (note.finding for note in at.notes[at.notes_before_arguments :])
    if not any(type(found) is Requested and found.method and _spells_path(found.url) for found in followed):
        note_request(at, call, method, url, HOLE, expects_route=at.language is SCRIPT)


@rules.on_assignment("baseURL")
def _default_base(at: Frame, owner: Value, value: Value) -> None:
    if name_of(owner) == "defaults":
        at.note(BaseUrl(_client_key(owner), text(value)))


@rules.on_call("use")
def _interceptor(at: Frame, call: Made) -> Value:
    """One that edits the URL leaves its beginning unknown."""
    edit = call.argument(0)
    if type(edit) is Function and name_of(call.receiver) == "request" and _is_client(call):
        targets = (node.target for node in api.walk_function(at, edit) if type(node) is code.Assign)
        if any(type(target) is code.Attr and target.name in ("url", "baseURL") for target in targets):
            at.note(BaseUrl(_client_key(call.callee), HOLE))
    return None


@rules.on_module
def _proxies(at: Frame) -> None:
    for node in api.walk_file(at, at.path) if ".conf" in at.path and at.language is SCRIPT else ():
        for key, value in node.entries if type(node) is code.Record else ():
            is_rewritten = type(value) is code.Record and any(name in _REWRITES for name, _ in value.entries)
            if is_rewritten and type(key) is code.Const and str(key.value).lstrip("^").startswith("/"):
                at.note(Proxied(str(key.value).lstrip("^").rstrip("/.*")))


def _is_client(call: Made) -> bool:
    """A client or its library, and not what it returned, as in `response.json().get("key")`."""
    is_result = any(type(link) is Made and name_of(link) in (*_SPELLINGS, "request") for link in links(call.callee))
    is_part = type(call.receiver) is Member and call.receiver.name in ("headers", "cookies", "params")
    return (package_of(call) in _CLIENTS or root(call) == Library("axios")) and not is_result and not is_part


def _may_be_client(at: Frame, call: Made, url: Value) -> bool:
    is_server = api.is_followed(at, package_of(call)) and name_of(call.receiver) != "TestClient"
    return _URL.match(text(url)) is not None and not is_server


def _client_key(client: Value) -> str:
    made = list(calls_in(client))
    return place_of(made[-1].site) if made else package_of(client) or "axios"


def _client_request(at: Frame, call: Made, method: Value, url: Value, own_base: Value = None) -> None:
    if not _is_client(call):
        is_likely = at.language is SCRIPT and _CLIENT_NAME.search(
            name_of(call.receiver or call.callee) or _library_owner(call)
        )
        note_request(at, call, method, url, HOLE, expects_route=bool(is_likely))
        return
    makers = list(calls_in(call.callee))
    bases = (own_base, *(maker.keyword(*_BASE_KEYS) or entry(maker.argument(0), *_BASE_KEYS) for maker in makers))
    base = next((given for given in bases if given is not None), None)
    is_opaque = any(not maker.site or any(type(given) is not Mapping for given in maker.args) for maker in makers)
    is_plain = base is None and not is_opaque
    client = "" if own_base is not None else _client_key(call.callee)
    note_request(
        at,
        call,
        method,
        url,
        "" if is_plain else text(base),
        expects_route=is_plain or at.language is SCRIPT,
        client=client,
    )


def _library_owner(call: Made) -> str:
    return call.callee.name.rpartition(".")[0] if type(call.callee) is Library else ""


def _method(options: Value, default: str) -> Value:
    return (entry(options, "method", "type") or default) if isinstance(options, Mapping | None) else None


def _spells_path(url: str) -> bool:
    return url == "/" or any(character.isalnum() for character in url)


def note_request(
    at: Frame, call: Made, method: Value, url: Value, base: str, *, expects_route: bool = True, client: str = ""
) -> None:
    methods, urls = texts(method), texts(url)
    # Two choices made by one condition, as in `id ? put(a) : post(b)`, go in pairs.
    pairs = zip(methods, urls, strict=True) if len(methods) == len(urls) else ((m, u) for m in methods for u in urls)
    for verb, written in pairs:
        is_relative = "://" not in written and not written.startswith((HOLE, "//"))
        if _spells_path(written):
            known = verb.upper() if verb.lower() in VERBS else ""
            at.note(Requested(known, written, place_of(call.site), expects_route and is_relative, base, client))
