"""The conventions of the libraries that ArchMap knows."""

from archmap.lib.model.conventions import Conventions

_STANDARD = Conventions(
    wrappers=(
        r"(?:async)?contextmanager|(?:lru_|ttl_|a?lru_)?cached?|memoized?|(?:abstract|class|static)method|wraps",
        r"dataclass(?:_transform)?|define|frozen|attrs?\.s|deprecated|final|overload|override|runtime_checkable",
        r"singledispatch(?:method)?|total_ordering|unique|no_type_check|retry|setter|deleter|getter|patch(?:\.\w+)?",
        r"Injectable|Component|n?jit",
    ),
    properties=(r"\w*property|computed_field|declared_attr|reify",),
    plain_bases=(r"object|ABC|Generic|Protocol|NamedTuple|TypedDict|\w*(?:Error|Exception|Warning)",),
    proxies=(
        r"\w*(?:Proxy|Lazy|Mock|Namespace|Local|Var|Ref|Wrapper)\w*|typing\w*\.\w+|object|any|unknown|type|[A-Z]|Partial|Pick|Omit|Record|ReturnType|InstanceType|Awaited",
    ),
    carriers=("send|emit|debug|info|warn(?:ing)?|error|exception|log|set|ref|(?:deep)?copy|append|push|put|expect",),
    protocols=(
        r"read(?:line|lines|into)?|write(?:lines)?|flush|close|a?send|seek|tell|fileno|isatty|keys|items|get|filter",
        r"find_spec|exec_module|create_module|toString|toJSON|valueOf|then|next|handleEvent|\[.*",
    ),
)
_PYTEST = Conventions(
    wrappers=(r"pytest\.mark\..*|skip(?:If|Unless)?",),
    fixtures=(r"(?:pytest|pytest_asyncio|pytest_cases)\.(?:yield_)?fixture",),
    runner_hooks=(r"pytest_\w+|(?:setup|teardown)_module|(?:setUp|tearDown)Module|load_tests",),
    library_fixtures=(
        r"django_\w+|celery_\w+|anyio_backend|event_loop\w*|tmp_?(?:path|dir)\w*|monkeypatch|cache|doctest_namespace",
        r"base_url|browser\w*|context|page|vcr\w*|docker_\w+|settings|faker_\w+",
        r"\w+_(?:options|config|args|kwargs)|capabilities",
    ),
)
_PLUGGY = Conventions(called_by_name=(r"HookimplMarker|HookspecMarker",))
_DJANGO = Conventions(
    wrappers=(r"django\.(?:views\.decorators|contrib\.auth\.decorators|utils|test|db\.transaction)\..*|stringfilter",),
    called_by_name=(r"template\.Library\(\)\.\w+",),
    listeners=(r"django\.dispatch\.receiver",),
    listened_calls=(
        "save",
        "asave",
        "create",
        "acreate",
        "delete",
        "adelete",
        "get_or_create",
        "update_or_create",
        "add",
        "remove",
        "set",
        "clear",
        "create_user",
    ),
    models=(r"django\.db\.models\.Model",),
    model_hooks=(
        r"a?(?:save|delete|refresh_from_db)|save_base|(?:full_)?clean\w*|validate_\w+|from_db|natural_key|check",
        r"get_absolute_url|get_\w+_display|_\w+",
    ),
    fixture_requests=("admin_client admin_user", "django_db admin_client admin_user live_server db"),
    unlisted_views=(r"admin\..*(?:Admin|Inline)",),
    data_modules=(r"(?:.*/)?(?:migrations/[^/]*|settings(?:/\w+)?\.py)",),
    request_settings=("MIDDLEWARE", "ROOT_URLCONF"),
    follows_redirects=("follow",),
)
_FLASK = Conventions(
    wrappers=(r"flask_login\.\w+",),
    called_by_name=(r"(?:app_)?template_(?:filter|global|test)",),
    request_hooks=(r"(?:app_)?errorhandler|(?:before|after)_(?:app_)?request",),
    fixture_requests=("client client_class live_server config cli app",),
    models=(r"SQLAlchemy\(\)\.Model",),
    follows_redirects=("follow_redirects",),
)
_INJECTORS = Conventions(annotation_readers=("fastapi", "litestar", "ninja", "pydantic", "typer", "injector", "dishka"))
_CLICK = Conventions(wrappers=(r"click\.\w+",))
_STARLETTE = Conventions(request_hooks=(r"(?:FastAPI|Starlette)\(\)\.(?:middleware|exception_handler)",))
_SQLALCHEMY = Conventions(models=(r"declarative_base|DeclarativeBase|AsyncAttrs|MappedAsDataclass",))
_TASK_QUEUES = Conventions(called_by_name=(r"Celery\(\)\.task|shared_task|dramatiq\.actor",))
_HTTP_CLIENTS = Conventions(
    follows_redirects=("TestClient", "requests", "fetch", "redirects", "axios"),
    typed_clients=(r"@trpc/\w+|hono/client|@elysiajs/eden|@ts-rest/\w+|@orpc/client",),
)

CONVENTIONS = Conventions.merged(
    (
        _STANDARD,
        _PYTEST,
        _PLUGGY,
        _DJANGO,
        _FLASK,
        _INJECTORS,
        _CLICK,
        _STARLETTE,
        _SQLALCHEMY,
        _TASK_QUEUES,
        _HTTP_CLIENTS,
    )
)
