"""What names say about folders and files that are not a project's own source."""

from archmap.lib.model.regexes import lazy

# Other people's code. It is never mapped, and is watched only where it is committed, as test data may be.
INSTALLED = frozenset({"node_modules", "bower_components", "site-packages", "__pypackages__"})
CACHES = frozenset(
    """__pycache__ .git .hg .svn .jj .cache .tox .nox .eggs .venv .pytest_cache .mypy_cache .ruff_cache .hypothesis
    .import_linter_cache .pytype .pyre .ipynb_checkpoints .pixi .direnv .next .nuxt .output .svelte-kit .astro .angular
    .docusaurus .expo .turbo .nx .parcel-cache .vite .swc .nyc_output .tap .npm .pnpm-store .terraform .gradle
    .serverless .vercel .netlify .wrangler""".split()  # noqa: SIM905
)
# Like hidden folders, these are set aside until something shows that they are source.
GENERATED = frozenset({"dist", "build", "out", "target", "coverage", "htmlcov", "storybook-static", "_build", "vendor"})
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
MAP_MARKERS = frozenset({"file_imports.json", "file_routes.json"})
MINIFIED_NAME = lazy(r"(?i)[.-](?:min|bundle|chunk)\.[cm]?js$")
# What tools and test runs leave behind, unless somebody committed it.
BY_PRODUCT = lazy(
    r".*(?:\.py[co]|\.sw[op]|~|\.orig|\.rej|\.tsbuildinfo|\.log|\.pid|\.(?:db|sqlite3?)-(?:journal|wal|shm))"
    r"|\.coverage(?:\..*)?|coverage\.xml|lcov\.info|junit.*\.xml|\.\w+cache|\.testmondata.*|\.doit\.db.*|nohup\.out"
    r"|\.DS_Store|Thumbs\.db|\.git|\.#.*"
)


def is_cache(name: str) -> bool:
    return name in CACHES or name.endswith(".egg-info")


def is_set_aside(name: str) -> bool:
    return name in GENERATED or (name.startswith(".") and name.strip(".") != "")
