"""What a test designer needs of a route: its statuses, its credentials and the columns that it writes."""

import re

import pytest

FASTAPI = """
    == app.py
    from fastapi import Depends, FastAPI, Response
    from fastapi.responses import RedirectResponse
    from fastapi.security import APIKeyCookie, OAuth2PasswordBearer
    app, bearer = FastAPI(), OAuth2PasswordBearer(tokenUrl="/login")
    @app.post("/a", status_code=201)
    def a(name: str, token=Depends(bearer)):
        if not name:
            return RedirectResponse("/b")
        return {}
    @app.get("/b", dependencies=[Depends(APIKeyCookie(name="pass"))])
    def b(response: Response):
        response.status_code = 202
        return {}
"""
FLASK = """
    == app.py
    from flask import Flask, redirect, request
    app = Flask(__name__)
    def done(): return redirect("/b")
    @app.post("/a")
    def a():
        if request.form["name"]:
            return {}, 201
        return done()
    @app.get("/b")
    def b(): return "page"
"""
EXPRESS = """
    == app.js
    const app = require("express")();
    app.post("/a", (req, res) => { res.status(201); res.json({}); });
    app.get("/b", (req, res) => { if (req.query.old) return res.redirect("/a"); res.send("page"); });
"""
NEST = """
    == a.ts
    import { Controller, Get, HttpCode, Post } from "@nestjs/common";
    @Controller()
    export class Boats {
      @Post("a") a() {}
      @Get("b") @HttpCode(204) b() {}
    }
"""


@pytest.mark.parametrize(
    ("source", "first", "second"),
    [
        (FASTAPI, [201, 307, 401, 422], [202, 401]),
        (FLASK, [201, 302, 400], [200]),
        (EXPRESS, [201], [200, 302]),
        (NEST, [201], [204]),
    ],
    ids=["FastAPI", "Flask", "Express", "NestJS"],
)
def test_statuses(project, source, first, second):
    statuses = {key: api["success_codes"] + api["error_codes"] for key, api in project(source).routes().items()}
    assert statuses == {"POST /a": first, "GET /b": second}


def test_how_to_authenticate(project):
    port = project(FASTAPI)
    port.run("full")
    assert re.findall(r"Authentication:\*\* (.*)", port.text("06_*")) == [
        "bearer token (header `Authorization`), from `/login`",
        "API key (cookie `pass`)",
    ]


DJANGO = """
    == settings.py
    ROOT_URLCONF = "urls"
    == port/models.py
    from django.db import models
    class Dock(models.Model):
        name = models.TextField()
    class Boat(models.Model):
        name = models.TextField()
        flag = models.TextField()
        dock = models.ForeignKey(Dock, models.CASCADE)
    == urls.py
    from django.urls import path
    from port.models import Boat, Dock
    def view(request, boat: Boat, dock: Dock, cursor):
        BODY
    urlpatterns = [path("a", view)]
"""


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("Boat.objects.create(name='a', dock=dock)", "create port_boat (name, dock_id)"),
        ("Boat.objects.create(name='a', **request.POST)", "create port_boat (name, …)"),
        ("Boat.objects.filter(name='a').update(flag='b')", "update port_boat (flag)"),
        ("dock.name = 'a'\nboat.flag = 'b'\nboat.save()", "update port_boat (flag)"),
        ("boat.name = 'a'\nboat.flag = 'b'\nboat.save(update_fields=['name'])", "update port_boat (name)"),
        ("boat.flag = 'b'\nsetattr(boat, request.key, 1)\nboat.save()", "update port_boat (flag, …)"),
        ("cursor.execute('UPDATE port_boat SET flag = name WHERE id = 1')", "update port_boat (flag)"),
        ("boat.save()", "update port_boat"),
    ],
)
def test_written_columns(project, body, written):
    port = project(DJANGO.replace("BODY", body.replace("\n", "\n        ")))
    port.run("full")
    (line,) = re.findall(r"Writes:\*\* (.*)", port.text("06_*"))
    assert re.sub(r"\]\[[^]]*\]|[\[`]", "", line) == written
