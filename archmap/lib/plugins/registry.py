"""One file a framework. Each has `rules`, which turn the evaluator's terms into findings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from archmap.lib.evaluate.api import Rules

# Where two rules give a value for one call, the earlier wins.
FRAMEWORKS = (
    "orm.sql_strings",  # gives no value
    "web.http_errors",  # gives no value, so it sees every call
    # Python web frameworks
    "web.python_requests",
    "web.python_views",
    "web.fastapi",
    "web.starlette",
    "web.flask",
    "web.flask_config",
    "web.flask_restful",
    "web.django_settings",
    "web.django_urls",
    "web.django_views",
    "web.drf_routers",
    "web.generic_views",
    # JS web frameworks
    "web.node_messages",
    "web.express",
    "web.koa",
    "web.nestjs",
    "web.nestjs_applications",
    "web.nestjs_modules",
    # Python ORMs
    "orm.orm_queries",
    "orm.sqlalchemy_models",
    "orm.sqlalchemy_queries",
    "orm.django_models",
    "orm.django_queries",
    "orm.tortoise",
    # JS ORMs
    "orm.prisma",
    "orm.typeorm_entities",
    "orm.typeorm_queries",
    "orm.sequelize_models",
    "orm.sequelize_queries",
    "orm.mongoose",
    # Caches, queues, other stores and entry points
    "orm.alembic",
    "services.caches",
    "services.task_queues",
    "services.brokers",
    "services.named_stores",
    "orm.mongodb",
    "services.data_files",
    "services.schedules",
    "services.commands",
    "services.background",
    # Outgoing HTTP
    "web.rtk_query",
    "web.http_clients",
)


def all_rules() -> "Rules":
    from archmap.lib.evaluate.api import Rules, standard_rules
    from archmap.lib.plugins.services import environment

    # The environment's rules give no value, and must see `os.getenv` before the standard rules give its default.
    return Rules.merged(
        [environment.rules, standard_rules, *(import_module(f"{__package__}.{name}").rules for name in FRAMEWORKS)]
    )
