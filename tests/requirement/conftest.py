import pytest

SHOP = """
    == shop/main.py
    from fastapi import FastAPI
    from shop.users.api import router
    app = FastAPI()
    app.include_router(router)
    == shop/users/api.py
    from fastapi import APIRouter
    from shop.users.models import Role
    router = APIRouter(prefix="/users")

    @router.post("/login")
    def login(email):
        return Role(email)

    @router.get("/{user_id}/avatar")
    def picture(user_id):
        return b""
    == shop/users/models.py
    from shop.core.db import Base

    class Role(Base):
        pass
    == shop/core/db.py
    from shop.config.values import URL

    class Base:
        pass
    == shop/config/values.py
    URL = "sqlite://"
    == shop/orders/pricing.py
    def discount(subtotal):
        return subtotal * 0.1

    def shipping(weight):
        return weight * 2
    == shop/news/digest.py
    def weekly_digest(subscribers):
        return ["To: " + address for address in subscribers]
    == web/client.ts
    export const enter = () => fetch("/users/login", { method: "POST" });
    == gallery/faces.ts
    export const face = (id: number) => fetch(`/users/${id}/avatar`);
"""


@pytest.fixture
def shop(project):
    mapped = project(SHOP)
    mapped.run()
    return mapped


@pytest.fixture
def ranked():
    """The paths of the files that a requirement matches, the best first."""

    def paths(project, *requirement):
        project.run(*requirement)
        modules = project.json("precise_analysis.json")
        files = [(-f["relevance"], m["module_path"] + f["file_path"]) for m in modules for f in m["files"]]
        return [path.removeprefix("./") for _, path in sorted(files)]

    return paths
