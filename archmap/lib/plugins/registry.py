"""Every framework, one row each, and which of them a project uses."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from archmap.lib.languages.registry import DATA, LANGUAGES, PYTHON, SCRIPT, Language
from archmap.lib.model.facts import Facts
from archmap.lib.model.ledger import CodeFile
from archmap.lib.model.paths import name_of

if TYPE_CHECKING:
    from archmap.lib.etl.flow.api import ConfigRules
    from archmap.lib.evaluate.api import Rules
    from archmap.lib.model.findings import Note
    from archmap.lib.plugins.pipelines.files import Files


class Plugin(NamedTuple):
    name: str
    languages: tuple[Language, ...]  # its rules see only code in these
    # It runs where an import holds one of these: "flask" also stands for `apiflask` and `flask_restx`.
    # One with no packages always runs, as must rules that go by how a call looks, whatever made its receiver.
    packages: tuple[str, ...]
    rules: tuple[str, ...]  # modules under `plugins/`, each with a `rules`
    # It also runs where code in its languages holds one of these, as when a wrapper hides the package.
    words: tuple[str, ...] = ()
    # A module under `pipelines/`. Its `declared` reads files that are not code; any `config_rules` follow YAML keys.
    pipeline: str = ""
    marker: str = ""  # it also runs where a tracked file has this name
    is_headline: bool = False  # the overview names it as soon as its first package is imported
    # It also runs where a package.json depends on this, since its files need import nothing. Its `packages` must
    # then be imported under their whole names: "next" does not stand for `i18next`.
    declared: str = ""


_PYTHON, _SCRIPT, _BOTH = (PYTHON,), (SCRIPT,), (PYTHON, SCRIPT)
_FETCH = "web.fetch_messages"
_STANDARD = "standard"  # the evaluator's own rules, for the languages' standard libraries
_DJANGO = (
    "django",
    "rest_framework",
    "django_extensions",
    "model_utils",
    "mptt",
    "treebeard",
    "polymorphic",
    "wagtail",
)

# Where two rules give a value for one call, the earlier row wins. Rules that give none come first, to see every call.
PLUGINS = (
    Plugin("Environment variables", _BOTH, (), ("services.environment",)),
    Plugin("Standard libraries", LANGUAGES, (), (_STANDARD, "common_libraries")),
    Plugin("SQL in strings", _BOTH, (), ("orm.sql_strings",)),
    Plugin("HTTP errors", _BOTH, (), ("web.http_errors",)),
    # Python web frameworks
    Plugin("Python requests and views", _PYTHON, (), ("web.python_requests", "web.python_views", "web.successes")),
    Plugin("FastAPI", _PYTHON, ("fastapi",), ("web.fastapi",), words=("add_task",), is_headline=True),
    Plugin("Starlette", _PYTHON, ("starlette", "fastapi"), ("web.starlette",)),
    Plugin(
        "Flask", _PYTHON, ("flask", "wtforms"), ("web.flask", "web.flask_config", "web.flask_restful"),
        words=("add_url_rule", "register_blueprint"), is_headline=True,
    ),
    Plugin(
        "Django", _PYTHON, _DJANGO,
        ("web.django_settings", "web.django_urls", "web.django_views", "web.drf_routers", "web.generic_views"),
        words=("urlpatterns",), is_headline=True,
    ),
    Plugin("Django Ninja", _PYTHON, ("ninja",), ("web.django_ninja",), is_headline=True),
    Plugin("Litestar", _PYTHON, ("litestar",), ("web.litestar",), is_headline=True),
    Plugin("aiohttp", _PYTHON, ("aiohttp.web",), ("web.aiohttp",), words=("RouteTableDef", "add_subapp", "add_get")),
    # JS web frameworks
    Plugin("Node requests and responses", _SCRIPT, (), ("web.node_messages",)),
    # Express always runs: `app.get("/x", (req, res) => ...)` is a route even where nothing shows what `app` is.
    Plugin("Express", _SCRIPT, (), ("web.express",)),
    Plugin("Express", _SCRIPT, ("express",), (), is_headline=True),
    Plugin("Koa", _SCRIPT, ("koa",), ("web.koa",), is_headline=True),
    Plugin(
        "NestJS", _SCRIPT, ("@nestjs/core", "nestjs"), ("web.nestjs", "web.nestjs_applications", "web.nestjs_modules"),
        is_headline=True,
    ),
    Plugin(
        "Fastify", _SCRIPT, ("fastify", "fastify-plugin"),
        ("web.fastify_messages", "web.fastify_autoload", "web.fastify"),
        is_headline=True, declared="fastify",
    ),
    Plugin("Hono", _SCRIPT, ("hono", "@hono/zod-openapi"), (_FETCH, "web.hono"), is_headline=True, declared="hono"),
    Plugin("Next.js", _SCRIPT, ("next",), (_FETCH, "web.nextjs"), is_headline=True, declared="next"),
    Plugin("Nuxt", _SCRIPT, ("nuxt",), (_FETCH, "web.nuxt"), is_headline=True, declared="nuxt"),
    Plugin(
        "SvelteKit", _SCRIPT, ("@sveltejs/kit",), (_FETCH, "web.sveltekit"), is_headline=True, declared="@sveltejs/kit",
    ),
    Plugin("tRPC", _SCRIPT, ("@trpc/server", "@trpc/"), ("web.trpc",), is_headline=True),
    Plugin("GraphQL", _SCRIPT, ("graphql", "apollo", "mercurius"), ("web.graphql",), is_headline=True),
    # Python ORMs
    Plugin(
        "Advanced Alchemy", _PYTHON, ("advanced_alchemy", "litestar.contrib.sqlalchemy", "litestar.plugins.sqlalchemy"),
        ("orm.advanced_alchemy",), is_headline=True,
    ),
    Plugin(
        "SQLAlchemy", _PYTHON, ("sqlalchemy", "sqlmodel", "flask_appbuilder", "advanced_alchemy"),
        ("orm.orm_queries", "orm.sqlalchemy_models", "orm.sqlalchemy_queries"), is_headline=True,
    ),
    Plugin(
        "Django's ORM", _PYTHON, (*_DJANGO, "tortoise"), ("orm.orm_queries", "orm.django_models", "orm.django_queries"),
    ),
    Plugin("Saves of untyped records", _PYTHON, (), ("orm.untyped_saves",)),
    Plugin("Tortoise", _PYTHON, ("tortoise",), ("orm.orm_queries", "orm.tortoise")),
    # JS ORMs
    Plugin("Prisma", (SCRIPT, DATA), (), ("orm.prisma",)),  # a schema imports nothing, and its client is generated
    Plugin("TypeORM", _SCRIPT, ("typeorm",), ("orm.typeorm_entities", "orm.typeorm_queries")),
    Plugin(
        "Sequelize", _SCRIPT, ("sequelize",), ("orm.sequelize_models", "orm.sequelize_queries"),
        words=("sequelize", "Sequelize", "DataTypes", "define"),
    ),
    Plugin("Mongoose", _SCRIPT, ("mongoose",), ("orm.mongoose",), words=("mongoose",)),
    Plugin("Drizzle", _SCRIPT, ("drizzle-orm",), ("orm.drizzle_tables", "orm.drizzle_queries")),
    Plugin("Knex", _SCRIPT, ("knex",), ("orm.knex_schema", "orm.knex_queries"), declared="knex"),
    Plugin("Kysely", _SCRIPT, ("kysely",), ("orm.kysely",), words=("selectFrom",)),
    Plugin("MikroORM", _SCRIPT, ("@mikro-orm/",), ("orm.mikro_orm_entities", "orm.mikro_orm_queries")),
    Plugin("Alembic", _PYTHON, ("alembic",), ("orm.alembic",), words=("down_revision",)),
    # Other stores and entry points. Their clients are mostly handed in, so they are known by their methods' names.
    Plugin("Caches", _BOTH, (), ("services.caches",)),
    Plugin("Task queues", _PYTHON, (), ("services.task_queues",)),
    Plugin("Message brokers", _BOTH, (), ("services.brokers",)),
    Plugin("Vector and object stores", _BOTH, (), ("services.named_stores",)),
    Plugin("MongoDB", _BOTH, (), ("orm.mongodb",)),
    Plugin("Data files", _BOTH, (), ("services.data_files",)),
    Plugin("Data frames", _PYTHON, ("pandas", "polars", "pyspark"), ("services.data_frames",), words=("spark",)),
    Plugin("Schedules", _BOTH, (), ("services.schedules",)),
    Plugin("Commands", _BOTH, (), ("services.commands",)),
    Plugin("Background work", _BOTH, (), ("services.background",)),
    # Data pipelines
    Plugin("Airflow", _PYTHON, ("airflow",), ("pipelines.airflow",), pipeline="airflow", is_headline=True),
    Plugin("Dagster", _PYTHON, ("dagster",), ("pipelines.dagster",), pipeline="dagster", is_headline=True),
    Plugin("Kedro", _PYTHON, ("kedro",), ("pipelines.kedro",), pipeline="kedro", is_headline=True),
    Plugin("Hydra", _PYTHON, ("hydra", "omegaconf"), (), pipeline="hydra", is_headline=True),
    Plugin("dbt", (DATA,), ("dbt",), (), pipeline="dbt", marker="dbt_project.yml"),
    # Outgoing HTTP
    Plugin("React", _SCRIPT, ("react",), ("web.react",), is_headline=True),
    Plugin("RTK Query", _SCRIPT, ("@reduxjs/toolkit",), ("web.rtk_query",), words=("createApi", "injectEndpoints")),
    Plugin("HTTP clients", _BOTH, (), ("web.http_clients",)),
    # These have no rules of their own, and are only named.
    Plugin("Angular", _SCRIPT, ("@angular/core",), (), is_headline=True),
    Plugin("Celery", _PYTHON, ("celery",), (), is_headline=True),
    Plugin("Click", _PYTHON, ("click",), (), is_headline=True),
    Plugin("Typer", _PYTHON, ("typer",), (), is_headline=True),
    Plugin("Vue", _SCRIPT, ("vue",), (), is_headline=True),
)  # fmt: skip
# Others that the overview names, by package.
_NAMED = {
    "rest_framework": "Django REST framework", "flask_restful": "Flask-RESTful", "flask_restx": "Flask-RESTX",
    "sqlmodel": "SQLModel", "tortoise": "Tortoise", "alembic": "Alembic", "dramatiq": "Dramatiq", "rq": "RQ",
    "airflow": "Airflow", "dagster": "Dagster", "prefect": "Prefect", "kedro": "Kedro", "pyspark": "Spark",
    "streamlit": "Streamlit", "gradio": "Gradio", "scrapy": "Scrapy", "wagtail": "Wagtail",
    "@prisma/client": "Prisma", "typeorm": "TypeORM", "sequelize": "Sequelize", "mongoose": "Mongoose",
    "svelte": "Svelte", "solid-js": "Solid", "preact": "Preact", "astro": "Astro", "react-native": "React Native",
    "electron": "Electron",
}  # fmt: skip


def headline_frameworks() -> dict[str, str]:
    """Their names, by package."""
    return _NAMED | {plugin.packages[0]: plugin.name for plugin in PLUGINS if plugin.is_headline}


class Signs:
    """Tells which rows of `PLUGINS` a file's imports and words turn on.

    An import counts as it is written, so also where the project holds the package's source or a copy of it.
    """

    def __init__(self) -> None:
        self._packages = [(row, package) for row, plugin in enumerate(PLUGINS) for package in plugin.packages]
        self._words = [(row, p.languages, word.encode()) for row, p in enumerate(PLUGINS) for word in p.words]
        self._parents = {package.rpartition(".")[0] for _, package in self._packages}
        self._imported = cache(self._imported_as)

    def in_file(self, facts: Facts, path: str, language: Language) -> CodeFile | None:
        if not (code := facts.packed[path].parts.get("code")):
            return None
        rows: set[int] = set()
        for found in facts.outline(path).imports:
            rows.update(self._imported(found.specifier))
            if found.specifier in self._parents:  # `from aiohttp import web`
                dotted = {f"{found.specifier}.{name}" for name, _ in found.names}
                rows.update(row for row, package in self._packages if package in dotted)
        imports_framework = any(PLUGINS[row].rules and language in PLUGINS[row].languages for row in rows)
        rows.update(row for row, languages, word in self._words if language in languages and word in code)
        return CodeFile(len(code), sorted(rows), imports_framework)

    def _imported_as(self, specifier: str) -> list[int]:
        return [
            row
            for row, package in self._packages
            if package in specifier and (not PLUGINS[row].declared or f"{specifier}/".startswith(f"{package}/"))
        ]


def shown_by_layout(paths: Iterable[str], is_declared: Callable[[str], object]) -> list[int]:
    """The rows that a package.json, or a file's name, turns on."""
    names = set(map(name_of, paths))
    return [
        row
        for row, plugin in enumerate(PLUGINS)
        if plugin.marker in names or (plugin.declared and is_declared(plugin.declared))
    ]


def plugins_used(shown: Container[int]) -> list[Plugin]:
    """Decided for the whole project, since a framework's objects travel to files that do not import it."""
    return [p for row, p in enumerate(PLUGINS) if (p.rules or p.pipeline) and (row in shown or not p.packages)]


def rules_of(plugins: Iterable[Plugin], language: Language) -> Rules:
    """Imports the plug-ins of one language. A module that several of them list runs once, in its first place."""
    from archmap.lib.evaluate.api import Rules, standard_rules

    names = dict.fromkeys(name for plugin in plugins if language in plugin.languages for name in plugin.rules)
    return Rules.merged(
        standard_rules if name == _STANDARD else import_module(f"{__package__}.{name}").rules for name in names
    )


def config_rules_of(plugins: Iterable[Plugin]) -> list[ConfigRules]:
    return [module.config_rules for module in _pipelines(plugins) if hasattr(module, "config_rules")]


def declared_in(files: Files, plugins: Iterable[Plugin]) -> list[Note]:
    return [note for module in _pipelines(plugins) for note in module.declared(files)]


def _pipelines(plugins: Iterable[Plugin]) -> list[ModuleType]:
    return [import_module(f"{__package__}.pipelines.{plugin.pipeline}") for plugin in plugins if plugin.pipeline]
