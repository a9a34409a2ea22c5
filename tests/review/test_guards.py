"""A guard is what can refuse a caller, and its arguments tell one permission from another."""

import pytest

FASTAPI = """
== app.py
from typing import Annotated
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request, Security
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.middleware.base import BaseHTTPMiddleware
app = FastAPI()
bearer, lenient = HTTPBearer(), HTTPBearer(auto_error=False)
class Vet: ...
class Visitor: ...
def db():
    try:
        yield connect()
    except OSError:
        raise HTTPException(503)
def member(ticket: str = Header()):
    if not ticket:
        raise HTTPException(401)
def chief(who=Depends(member)):
    if not who.is_chief:
        raise HTTPException(403)
def service(who=Depends(member), session=Depends(db)): ...
def maybe_authenticated(ticket=Depends(lenient)): ...
def cage(id: int):
    raise HTTPException(404)
def only(*kinds):
    def check():
        raise HTTPException(403)
    return check
vets = only("vet")
class Needs:
    def __init__(self, rules, message=""): ...
    def __call__(self):
        raise HTTPException(403)
class Gate(BaseHTTPMiddleware):
    async def dispatch(self, request, call_next):
        if not request.headers.get("x"):
            return JSONResponse({}, status_code=401)
async def timed(request, call_next):
    return await call_next(request)
"""
FLASK = """
== app.py
from flask import Flask, abort, g, redirect, request
from flask_jwt_extended import jwt_required
app = Flask(__name__)
def keepers(level):
    def wrap(view):
        def inner():
            if g.level != level:
                abort(403)
            return view()
        return inner
    return wrap
def cached(view):
    return view
def sign_in():
    if g.user is None:
        return redirect("/login")
def to_https():
    if not request.is_secure:
        return redirect("https://zoo")
"""
DJANGO = """
== middleware.py
from django.http import HttpResponseForbidden
class Closed:
    def __call__(self, request):
        return HttpResponseForbidden() if CLOSED else self.next(request)
class Timed:
    def __call__(self, request):
        return self.next(request)
== settings.py
ROOT_URLCONF = "urls"
MIDDLEWARE = [%s]
== urls.py
from django.contrib.auth.decorators import login_not_required, permission_required
from django.urls import path
%s
def view(request): ...
urlpatterns = [path("x", view)]
"""
LOGIN = '"django.contrib.auth.middleware.LoginRequiredMiddleware"'
EXPRESS = """
== app.js
const express = require("express"), multer = require("multer"), passport = require("passport");
const { expressjwt } = require("express-jwt");
const app = express(), router = express.Router();
const log = (req, res, next) => next();
const only = (kind) => (req, res, next) => (req.kind === kind ? next() : res.sendStatus(403));
function members(req, res, next) { if (!req.session.user) return res.redirect("/in"); next(); }
const page = (req, res) => res.send("");
"""
NEST = """
== main.ts
import { Controller, Get, Module, SetMetadata, UseGuards } from "@nestjs/common";
import { APP_GUARD, NestFactory } from "@nestjs/core";
import { SkipThrottle, ThrottlerGuard } from "@nestjs/throttler";
class JwtGuard { canActivate(context) { return check(context); } }
class Stricter extends JwtGuard {}
const Roles = (...roles: string[]) => SetMetadata("roles", roles);
const Public = () => SetMetadata("isPublic", true);
@Controller() class Zoo { %s @Get("x") x() {} }
@Module({ controllers: [Zoo], providers: [{ provide: APP_GUARD, useClass: JwtGuard }] }) class App {}
(await NestFactory.create(App)).listen(80);
"""


def fastapi(parameters="", options="", before=""):
    return f'{FASTAPI}{before}\n@app.get("/x", {options})\ndef x({parameters}): ...\n'


def flask(lines):
    return (
        f'{FLASK}@app.get("/x")\n{lines}\n' if "def x" in lines else f'{FLASK}{lines}\n@app.get("/x")\ndef x(): ...\n'
    )


CASES = {
    "session": (fastapi("s=Depends(db)"), []),
    "listed session": (fastapi(options="dependencies=[Depends(db)]"), []),
    "loader": (fastapi("c=Depends(cage)"), []),
    "optional": (fastapi("u=Depends(maybe_authenticated)"), []),
    "annotated": (fastapi("u: Annotated[str, Depends(member)]"), ["member"]),
    "chain": (fastapi("u=Depends(chief)"), ["member", "chief"]),
    "behind a service": (fastapi("s=Depends(service)"), ["member"]),
    "scheme": (fastapi("t=Depends(bearer)"), ["HTTPBearer"]),
    "scopes": (fastapi("u=Security(member, scopes=['b:w', 'a'])"), ["member(a, b:w)"]),
    "factory": (fastapi("u=Depends(only('vet', 'chief'))"), ["only.check(chief, vet)"]),
    "factory's result": (fastapi(options="dependencies=[Depends(vets)]"), ["only.check(vet)"]),
    "instance": (fastapi("u=Depends(Needs(rules=[Vet], message='no'))"), ["Needs(Vet)"]),
    "middleware": (fastapi(before="app.add_middleware(Gate)\napp.middleware('http')(timed)"), ["Gate"]),
    "decorator": (flask("@keepers('head')\n@cached\ndef x(): ..."), ["keepers(head)"]),
    "optional token": (flask("@jwt_required(optional=True)\ndef x(): ..."), []),
    "hooks": (flask("app.before_request(sign_in)\napp.before_request(to_https)"), ["sign_in"]),
    "Django's middleware": (DJANGO % ('"middleware.Closed", "middleware.Timed"', ""), ["Closed"]),
    "login everywhere": (DJANGO % (LOGIN, ""), ["LoginRequiredMiddleware"]),
    "login lifted": (DJANGO % (LOGIN, "@login_not_required"), []),
    "permission": (DJANGO % ("", "@permission_required('a.b', login_url='/in')"), ["permission_required(a.b)"]),
    "logger": (EXPRESS + 'app.use(log, passport.initialize()); app.get("/x", log, multer().none(), page);', []),
    "closure": (EXPRESS + 'app.get("/x", only("vet"), members, page);', ["only(vet)", "members"]),
    "no secret": (EXPRESS + 'app.get("/x", expressjwt({ secret: "shhh" }), page);', ["expressjwt"]),
    "below a mount": (
        EXPRESS + 'router.get("/x", page); app.use("/a/x", members); app.use("/a", router);',
        ["members"],
    ),
    "beside a mount": (EXPRESS + 'router.get("/x", page); app.use("/a/y", members); app.use("/a", router);', []),
    "roles": (NEST % '@UseGuards(Stricter) @Roles("vet")', ["JwtGuard", "Stricter", "roles(vet)"]),
    "throttled": (NEST % "@UseGuards(ThrottlerGuard) @SkipThrottle(false)", ["JwtGuard", "ThrottlerGuard"]),
    "not throttled": (NEST % "@UseGuards(ThrottlerGuard) @SkipThrottle()", ["JwtGuard"]),
    "public": (NEST % "@Public()", []),
}


@pytest.mark.parametrize("files, expected", CASES.values(), ids=CASES)
def test_guards(project, files, expected):
    zoo = project(files)
    zoo.run("diff")
    (route,) = zoo.json("file_line_hashes.json")["design"]["routes"]
    labels = [g["name"] + (f"({g['arguments']})" if "arguments" in g else "") for g in route.get("guards", [])]
    assert labels == expected


@pytest.mark.parametrize(
    "before, after, expected",
    [
        (fastapi("u=Depends(member)"), fastapi(), [("guard-removed", "member")]),
        (fastapi("u=Depends(member)"), fastapi("u=Depends(chief)"), [("guard-added", "chief")]),
        (fastapi("u=Depends(member)"), fastapi(options="dependencies=[Depends(member)]"), []),
        (
            flask("app.before_request(sign_in)"),
            flask("def load():\n    @app.before_request\n    def sign_in():\n        abort(401)"),
            [],
        ),
        (
            flask("@requires_keeper\ndef x(): ...").replace("def cached", "def requires_keeper"),
            flask("@require_keeper\ndef x(): ...").replace("cached(view):", "require_keeper(view):\n    check()"),
            [],
        ),
        (fastapi("s=Depends(db)"), fastapi(), [("route-changed", "− 503")]),
        (
            fastapi("u=Depends(Needs([Vet]))"),
            fastapi("u=Depends(Needs([Visitor]))"),
            [("guard-removed", "Needs(Vet)"), ("guard-added", "Needs(Visitor)")],
        ),
        (fastapi("u=Depends(Needs([Vet]))"), fastapi("u=Depends(Needs([Vet]))").replace("Vet", "Doctor"), []),
        (
            fastapi("u=Depends(member)"),
            fastapi("u=Depends(member)").replace("raise HTTPException(401)", "pass"),
            [("guard-removed", "member")],
        ),
    ],
    ids=[
        "dropped",
        "tightened",
        "moved",
        "nested",
        "respelled",
        "session",
        "loosened",
        "renamed permission",
        "toothless",
    ],
)
def test_a_change_of_guards(reviewed, before, after, expected):
    assert [(finding["kind"], finding["detail"]) for finding in reviewed(before, after)] == expected
