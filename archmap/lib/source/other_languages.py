"""Source files in languages that ArchMap does not read. They are only counted, and searched for signs of a server."""

import re
from collections.abc import Iterable, Mapping

from archmap.lib.model.file_kinds import is_test_data
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import suffix_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.unread import GRAPHQL_FILES, OtherSource
from archmap.lib.source.conventions import INSTALLED, is_set_aside

_JVM = r"springframework\.web|\.ws\.rs\b|\.servlet\b|micronaut|ktor\.server|vertx|javalin|play\.api|http4s|akka\.http"
_DOT_NET = r"AspNetCore|System\.Web\b|WebApplication\.|Giraffe"
_NATIVE = r"microhttpd|httplib|drogon|crow\.h|esp_http_server|WebServer\.h|mongoose\.h"
# A name, its suffixes, and what a server's code holds. The last is empty where no servers are written.
_LANGUAGES = (
    ("Go", ".go", r"ListenAndServe|HandleFunc|ResponseWriter|gin-gonic|labstack/echo|gofiber|go-chi|grpc-gateway"),
    ("Java", ".java", _JVM),
    ("Kotlin", ".kt", _JVM),
    ("Scala", ".scala", _JVM),
    ("Groovy", ".groovy", rf"{_JVM}|grails"),
    ("Clojure", ".clj .cljs .cljc", r"compojure|reitit|ring\.adapter|pedestal"),
    ("C#", ".cs .cshtml .razor", _DOT_NET),
    ("F#", ".fs", _DOT_NET),
    ("Visual Basic", ".vb", _DOT_NET),
    ("Ruby", ".rb .erb .rake", r"routes\.draw|ActionController|Sinatra|sinatra|Grape::|Hanami|Roda\b"),
    ("PHP", ".php", r"<\?"),  # any file can be a page
    ("Rust", ".rs", r"\b(?:axum|actix_web|rocket|warp|poem|salvo|tide)::|hyper::[sS]erver"),
    ("Elixir", ".ex .heex", r"Phoenix\.|Plug\."),
    ("Erlang", ".erl", r"cowboy"),
    ("Haskell", ".hs", r"Servant|Yesod|Scotty|Network\.Wai"),
    ("OCaml", ".ml", r"Dream\.|Opium"),
    ("Crystal", ".cr", r"HTTP::Server|kemal"),
    ("Perl", ".pl .pm", r"Mojolicious|Dancer|Catalyst|Plack|\bCGI\b"),
    ("Lua", ".lua", r"\bngx\.|lapis"),
    ("Swift", ".swift", r"import (?:Vapor|Hummingbird)"),
    ("Dart", ".dart", r"package:(?:shelf|dart_frog|serverpod)"),
    ("R", ".r", r"plumber|shiny"),
    ("Julia", ".jl", r"Genie|Oxygen|HTTP\.serve"),
    ("C", ".c", _NATIVE),
    ("C++", ".cc .cpp .cxx .hpp .ino .cu", _NATIVE),
    ("Zig", ".zig", r"http\.Server|httpz"),
    ("Astro", ".astro", r"---"),  # so can any of these
    ("CoffeeScript", ".coffee", r"express"),
    ("Cython", ".pyx", ""),
    ("Objective-C", ".mm", ""),
    ("Fortran", ".f90 .f95", ""),
    ("Elm", ".elm", ""),
    ("ReScript", ".res", ""),
    ("Solidity", ".sol", ""),
    (GRAPHQL_FILES, ".graphql .graphqls .gql", ""),
)
_BY_SUFFIX = {suffix: (name, sign) for name, suffixes, sign in _LANGUAGES for suffix in suffixes.split()}
_TEST_NAME = lazy(r"(?:_test|_spec|Tests?)\.\w+$")


def candidates(watched: Iterable[str]) -> list[str]:
    """Business code only."""
    return [path for path in watched if suffix_of(path) in _BY_SUFFIX and _is_business(path)]


def other_sources(
    digests: Mapping[str, str], read: ReadText, known: Mapping[str, OtherSource]
) -> dict[str, OtherSource]:
    """Of the `candidates`. A file is read again only if it is not among the `known` with its present digest."""
    found = {}
    for path, digest in digests.items():
        if path in known and known[path].digest == digest:
            found[path] = known[path]
        elif "\0" not in (text := read(path)):
            name, sign = _BY_SUFFIX[suffix_of(path)]
            serves = re.search(sign, text) is not None if sign else None
            found[path] = OtherSource(digest, name, len(text.splitlines()), serves)
    return found


def _is_business(path: str) -> bool:
    is_foreign = any(is_set_aside(name) or name in INSTALLED for name in path.split("/")[:-1])
    return not (is_foreign or is_test_data(path) or _TEST_NAME.search(path))
