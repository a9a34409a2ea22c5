"""One file a framework. Each has `rules`, which turn the evaluator's terms into findings."""

from importlib import import_module

from archmap.lib.link.evaluate import standard
from archmap.lib.link.evaluate.rules import Rules
from archmap.lib.link.frameworks import environment

# Where two rules give a value for one call, the earlier wins.
FRAMEWORKS = (
    "sql_strings",  # gives no value
    "http_errors",  # gives no value, so it sees every call
    # Python web frameworks
    "python_requests",
    "python_views",
    "fastapi",
    "starlette",
    "flask",
    "flask_config",
    "flask_restful",
    "django_settings",
    "django_urls",
    "django_views",
    "drf_routers",
    "generic_views",
    # JS web frameworks
    "node_messages",
    "express",
    "koa",
    "nestjs",
    "nestjs_applications",
    "nestjs_modules",
    # Python ORMs
    "orm_queries",
    "sqlalchemy_models",
    "sqlalchemy_queries",
    "django_models",
    "django_queries",
    "tortoise",
    # JS ORMs
    "prisma",
    "typeorm_entities",
    "typeorm_queries",
    "sequelize_models",
    "sequelize_queries",
    "mongoose",
    # Caches, queues, other stores and entry points
    "alembic",
    "caches",
    "task_queues",
    "brokers",
    "named_stores",
    "mongodb",
    "data_files",
    "schedules",
    "commands",
    "background",
    # Outgoing HTTP
    "rtk_query",
    "http_clients",
)


def all_rules() -> Rules:
    # The environment's rules give no value, and must see `os.getenv` before the standard rules give its default.
    return Rules.merged(
        [environment.rules, standard.rules, *(import_module(f"{__name__}.{name}").rules for name in FRAMEWORKS)]
    )
