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
    data_bases=(r"(?:Int|Str)?(?:Enum|Flag)|pydantic\.BaseModel|msgspec\.Struct|str|int|dict|list|tuple",),
    proxies=(
        r"\w*(?:Proxy|Lazy|Mock|Namespace|Local|Var|Ref|Wrapper)\w*|typing\w*\.\w+|object|any|unknown|type|[A-Z]|Partial|Pick|Omit|Record|ReturnType|InstanceType|Awaited",
        r"collections\.abc\.(?:Awaitable|Coroutine)|Promise(?:Like)?|NonNullable|Required|Exclude|Extract",
    ),
    carriers=("send|emit|debug|info|warn(?:ing)?|error|exception|log|set|ref|(?:deep)?copy|append|push|put|expect",),
    protocols=(
        r"read(?:line|lines|into)?|write(?:lines)?|flush|close|a?send|seek|tell|fileno|isatty|keys|items|get|filter",
        r"find_spec|exec_module|create_module|toString|toJSON|valueOf|then|next|handleEvent|\[.*",
    ),
    launched_files=("__main__.py", "wsgi.py", "asgi.py"),
    importing_calls=("import_module|__import__",),
    plugin_loaders=("importlib|importlib_metadata|pkg_resources|stevedore",),
    process_starters=("subprocess|pexpect",),
    file_runners=(r"subprocess|child_process|execa|runpy|spec_from_file|os\.system|Worker\(|(?:import|require)\(\w",),
    patching_calls=("patch|dict|multiple",),
)
_BUILD_TOOLS = Conventions(
    settings_files=(
        r"(?i:package(?:-lock)?\.json|[tj]sconfig.*\.json|pnpm-(?:lock|workspace)\.yaml|babel\.config\.[cm]?js)",
        r"(?i:pyproject\.toml|setup\.(?:cfg|py)|tox\.ini|noxfile\.py|Pipfile|environment\.ya?ml|.*\.(?:txt|in|lock))",
    ),
    toolchain_files=(
        r"\.(?:babelrc|swcrc|npmrc|yarnrc|nvmrc|(?:node|python)-version|tool-versions)(?:\.\w+)?",
        r"babel\.config\.json|bun\.lockb|npm-shrinkwrap\.json|pylock\.toml|uv\.toml",
    ),
)
_SCRIPT_RUNNERS = Conventions(
    settings_files=(
        r"(?:jest|vitest|vite|playwright|cypress)(?:[.-][\w-]+)?\.(?:config|workspace)\.[cm]?[jt]s",
        r"(?i:jest\.config\.json)",
    ),
    snapshot_marks=(r"(?:\.snap|-snapshots|\.snapshot)$",),
    mocking_calls=("mock|doMock|unstable_mockModule",),
    mock_folders=("__mocks__",),
    hoisted_mocks=(r"(?:vi|vitest|jest)\.mock",),
    mock_undoers=("(?:import|require)Actual|[uU]nmock|dontMock",),
)
_BROWSERS = Conventions(browser_calls=("goto|visit",), browser_drivers=("selenium|playwright|puppeteer",))
_PYTEST = Conventions(
    wrappers=(r"pytest\.mark\..*|skip(?:If|Unless)?",),
    fixtures=(r"(?:pytest|pytest_asyncio|pytest_cases)\.(?:yield_)?fixture",),
    automatic_fixtures=("autouse=",),
    settings_files=(r"(?i:\.?pytest\.(?:ini|toml))",),
    file_runners=("pytester",),
    fixture_files=("conftest.py",),
    fixture_runners=("pytest",),
    snapshot_marks=(r"\.ambr$", r"^snap_"),  # syrupy, snapshottest
    patching_calls=("setattr|delattr",),
    optional_imports=("importorskip",),
    runner_hooks=(r"pytest_\w+|(?:setup|teardown)_module|(?:setUp|tearDown)Module|load_tests",),
    library_fixtures=(
        r"django_\w+|celery_\w+|anyio_backend|event_loop\w*|tmp_?(?:path|dir)\w*|monkeypatch|cache|doctest_namespace",
        r"base_url|browser\w*|context|page|vcr\w*|docker_\w+|settings|faker_\w+",
        r"\w+_(?:options|config|args|kwargs)|capabilities",
    ),
)
_PLUGGY = Conventions(called_by_name=(r"HookimplMarker|HookspecMarker",), plugin_loaders=("pluggy",))
_DJANGO = Conventions(
    wrappers=(r"django\.(?:views\.decorators|contrib\.auth\.decorators|utils|test|db\.transaction)\..*|stringfilter",),
    called_by_name=(r"template\.Library\(\)\.\w+",),
    listeners=(r"django\.dispatch\.receiver",),
    listened_calls=(
        *("save", "asave", "create", "acreate", "delete", "adelete", "get_or_create", "update_or_create"),
        *("add", "remove", "set", "clear", "create_user"),
    ),
    models=(r"django\.db\.models\.Model",),
    model_hooks=(
        r"a?(?:save|delete|refresh_from_db)|save_base|(?:full_)?clean\w*|validate_\w+|from_db|natural_key|check",
        r"get_absolute_url|get_\w+_display|_\w+",
    ),
    fixture_requests=("admin_client admin_user", "django_db admin_client admin_user live_server db"),
    # Back ends, routers, converters, validators and policies need no base class.
    protocols=(
        r"a?authenticate|a?get_user|has_perm|db_for_(?:read|write)|allow_(?:relation|migrate|request)|to_(?:python|url)",
        r"validate|has_(?:object_)?permission|filter_queryset",
    ),
    unlisted_views=(r"admin\..*(?:Admin|Inline)",),
    data_modules=(r"(?:.*/)?(?:migrations/[^/]*|settings(?:/\w+)?\.py)",),
    launched_files=("manage.py",),
    app_lists=("INSTALLED_APPS",),
    app_files=("__init__.py", "apps.py"),
    app_parts=("apps", "models", "admin", "templatetags", "migrations"),
    idle_app_parts=("models|admin|templatetags",),
    helper_folders=("templatetags",),
    command_calls=("call_command",),
    command_imports=("call_command", "management"),
    importing_calls=("import_string",),  # also Werkzeug's
    url_builders=("reverse",),
    redirect_assertions=("assertRedirects",),
    # The administration site's routes are not in the map, and a catch-all route may seem to serve them.
    unlisted_requests=(r"""["'`]/?admin[/:]""", "live_server"),
    request_settings=("MIDDLEWARE", "ROOT_URLCONF", "urlpatterns"),
    follows_redirects=("follow",),
)
_FLASK = Conventions(
    wrappers=(r"flask_login\.\w+",),
    called_by_name=(r"(?:app_)?template_(?:filter|global|test)",),
    request_hooks=(r"(?:app_)?errorhandler|(?:before|after)_(?:app_)?request",),
    fixture_requests=("client client_class live_server config cli app",),
    models=(r"SQLAlchemy\(\)\.Model", r"flask_login\.(?:mixins\.)?UserMixin"),
    model_hooks=("get_id|is_(?:active|authenticated|anonymous)",),
    url_builders=("url_for",),
    unlisted_requests=(r"\.(?:\w+_(?:dispatch_request|exception)|preprocess_request)\(",),
    follows_redirects=("follow_redirects",),
)
_INJECTORS = Conventions(annotation_readers=("fastapi", "litestar", "ninja", "pydantic", "typer", "injector", "dishka"))
_CLICK = Conventions(wrappers=(r"click\.\w+",))
_STARLETTE = Conventions(
    request_hooks=(r"(?:FastAPI|Starlette)\(\)\.(?:middleware|exception_handler)",), url_builders=("url_path_for",)
)
_SQLALCHEMY = Conventions(
    models=(r"declarative_base|DeclarativeBase|AsyncAttrs|MappedAsDataclass",),
    table_attributes=("__tablename__",),
    column_calls=("ForeignKey",),
)
_TASK_QUEUES = Conventions(called_by_name=(r"Celery\(\)\.task|shared_task|dramatiq\.actor",))
_NESTJS = Conventions(
    protocols=(
        r"transform|intercept|catch|canActivate|use|(?:on|before)(?:Module|Application)[A-Z]\w+|create\w*Options",
    )
)
_VUE = Conventions(global_components=(".vue",))
_PRISMA = Conventions(generated_clients=(r"\.prisma",))
_SCRIPT_SERVERS = Conventions(
    exported_handlers=("Next.js", "Nuxt", "SvelteKit", "GraphQL"),
    member_routes=("tRPC", "Hono $"),
    procedure_servers=(
        r"tRPC @trpc/server/adapters/.*|@hono/trpc-server|trpc-nuxt(?:/server)?|trpc-sveltekit",
        r"GraphQL @apollo/server.*|apollo-server.*|graphql-(?:yoga|http.*)|express-graphql|mercurius",
    ),
)
_HTTP_CLIENTS = Conventions(
    client_names=(r"\w*(?:client|agent|app|api|server|browser|driver)\w*|requests?|httpx?|axios|got|fastify|c",),
    unlisted_requests=("schemathesis",),
    follows_redirects=("TestClient", "requests", "fetch", "redirects", "axios"),
    typed_clients=(r"@trpc/\w+|hono/client|@elysiajs/eden|@ts-rest/\w+|@orpc/client",),
)

CONVENTIONS = Conventions.merged(
    (
        _STANDARD,
        _BUILD_TOOLS,
        _SCRIPT_RUNNERS,
        _BROWSERS,
        _PYTEST,
        _PLUGGY,
        _DJANGO,
        _FLASK,
        _INJECTORS,
        _CLICK,
        _STARLETTE,
        _SQLALCHEMY,
        _NESTJS,
        _VUE,
        _PRISMA,
        _TASK_QUEUES,
        _SCRIPT_SERVERS,
        _HTTP_CLIENTS,
    )
)
