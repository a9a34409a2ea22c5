"""The names by which frameworks mark components, migrations and data classes."""

from archmap.lib.model.idioms import AutoImports, Idioms
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.unread import UNREAD_FEATURES, UNREAD_PACKAGES

IDIOMS = Idioms(
    component_suffixes=(".vue", ".tsx", ".jsx", ".svelte"),
    unread=UNREAD_PACKAGES,
    unread_features=UNREAD_FEATURES,
    front_end_import=lazy(
        r"(?:p?react|vue|svelte|solid-js|lit|pinia|vuex|zustand|jotai|redux|mobx|swr|jquery|alpinejs)(?:$|[/-])|\$app/"
        r"|@(?:angular|vue|vueuse|reduxjs|ngrx|hotwired|stencil)/|@nuxtjs/composition|@tanstack/(?:react|vue|svelte)|.*\.vue$"
    ),
    front_end_path=lazy(r"(?:^|/)(?:composables/|use(?:[A-Z]|-\w)[^/]*$)"),
    schema_suffixes=(".sql", ".prisma"),
    migration_functions=frozenset({"upgrade", "downgrade"}),  # Alembic
    migration_base="Migration",  # Django, TypeORM
    migration_path=lazy(
        r"(?i)(?:^|/)(?:_?migrations?|migrate)/(?:[^/]+/)*?[mv]?\d"  # numbered, in any language
        r"|(?:migrat|(?:^|/)(?:(?:alembic|drizzle|changelog|evolutions)/|v[\d._]+__)).*\.sql$"
    ),
    data_base=lazy(r"(?:\wModel|Settings|Schema|Serializer|Enum|TypedDict|NamedTuple|Protocol|Struct)\b"),
    database_client=lazy(r"(?i)db|tx|trx|\w*prisma\w*"),
    frame_packages=frozenset({"pandas", "polars", "pyspark", "dask", "geopandas", "pyarrow", "duckdb", "awswrangler"}),
    auto_imports=(
        AutoImports(
            "nuxt",
            r"(?:layers/[^/]+/)?(?:(?:app|src|server|shared)/)?(?:composables|utils|stores)|shared/types",
            "nuxt.config.",
            (("imports", "dirs"), ("pinia", "storesDirs")),
            "components",
        ),
    ),
)
