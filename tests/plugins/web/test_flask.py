def parameters(route):
    return {(p["name"], p["in"]): p.get("constraints", []) for p in route["parameters"]}


def test_blueprints_nest_and_take_the_prefix_that_they_are_given(project):
    index = project("""
    == shop/__init__.py
    from flask import Flask
    from . import pages
    def create_app():
        app = Flask(__name__)
        from .api import api, users
        api.register_blueprint(users)
        app.register_blueprint(api)
        app.register_blueprint(api, url_prefix="/v2", name="next")
        pages.install(app)
        return app
    == shop/api.py
    from flask import Blueprint
    api = Blueprint("api", __name__, url_prefix="/v1/")
    users = Blueprint("users", __name__, url_prefix="/users")
    @users.route("", methods=["get", "POST"])
    @users.delete("/<int:id>")
    def everyone(id=None): ...
    == shop/pages.py
    def install(app):
        @app.route("/")
        def home(): ...
        app.add_url_rule("/start", view_func=home, methods=["POST"])
    == plugin.py
    from flask import Blueprint
    extra = Blueprint("extra", __name__)
    @extra.get("/x")
    def x(): ...
    def load(app):
        app.register_blueprint(extra, url_prefix="/plugin")
    """).index()
    versions = {
        f"{verb} /v{n}/users{end}" for n in "12" for verb, end in [("GET", ""), ("POST", ""), ("DELETE", "/<int:id>")]
    }
    assert {f"{api['method']} {api['route']}" for api in index["apis"]} == versions | {
        "GET /",
        "POST /start",
        "GET /plugin/x",
    }
    assert index["unresolved"] == []


def test_a_view_is_described(project):
    routes = project("""
    == app.py
    from flask import Flask, abort, jsonify, request
    from flask_jwt_extended import jwt_required
    from flask_wtf import FlaskForm
    from wtforms import StringField, SubmitField
    from wtforms.validators import DataRequired, Length
    app = Flask(__name__)
    class Taken(Exception): ...
    class Name(FlaskForm):
        name = StringField("Name", validators=[DataRequired(), Length(max=9)])
        submit = SubmitField()
    @app.errorhandler(Taken)
    def taken(error):
        return {"error": "taken"}, 409
    @app.post("/users")
    @jwt_required()
    def create():
        data = request.get_json() or {}
        name, dry = data["name"], request.args.get("dry", 0, type=int)
        if not request.headers.get("X-Team"):
            return {"error": "team"}, 400
        if name:
            raise Taken
        return {"id": 1, "name": name}, 201
    @app.post("/name")
    def rename():
        Name().validate_on_submit() or abort(422)
        return jsonify(done=True)
    """).routes()
    create, rename = routes["POST /users"], routes["POST /name"]
    assert parameters(create) == {
        ("name", "body"): ["required"],
        ("dry", "query"): ["default 0"],
        ("X-Team", "header"): [],
    }
    assert (create["returns"], create["error_codes"], create["guards"]) == (
        "{id, name}",
        [400, 401, 409],
        ["jwt_required"],
    )
    assert parameters(rename) == {("name", "form"): ["required", "max length 9"]}
    assert (rename["returns"], rename["error_codes"]) == ("{done}", [422])


def test_class_based_views(project):
    routes = project("""
    == app.py
    from flask import Flask
    from flask.views import MethodView, View
    from flask_login import login_required
    app = Flask(__name__)
    class Item(MethodView):
        decorators = [login_required]
        def get(self, id): ...
        def delete(self, id): ...
    class Page(View):
        methods = ["GET", "POST"]
        def dispatch_request(self): ...
    def register(name):
        app.add_url_rule(f"/{name}/<id>", view_func=Item.as_view(name))
    register("items")
    app.add_url_rule("/first", view_func=Item.as_view("first"), methods=["GET"])
    app.add_url_rule("/page", "page", Page.as_view("page"))
    """).routes()
    assert {key: api["handler"] for key, api in routes.items()} == {
        "GET /items/<id>": "Item.get",
        "DELETE /items/<id>": "Item.delete",
        "GET /first": "Item.get",
        "GET /page": "Page.dispatch_request",
        "POST /page": "Page.dispatch_request",
    }
    assert routes["GET /first"]["guards"] == ["login_required"]


def test_flask_restful(project):
    routes = project("""
    == app.py
    from flask import Blueprint, Flask
    from flask_restful import Api, Resource, fields, marshal_with, reqparse
    class Strict(Api): ...
    app, bp = Flask(__name__), Blueprint("api", __name__, url_prefix="/api")
    api, late = Strict(bp, prefix="/v1"), Api()
    paging = reqparse.RequestParser()
    paging.add_argument("page", type=int, location="args", default=1)
    class Todos(Resource):
        def __init__(self):
            self.parser = reqparse.RequestParser()
            self.parser.add_argument("task", required=True, choices=("a", "b"))
        @marshal_with({"task": fields.String})
        def get(self):
            paging.parse_args()
        def post(self):
            self.parser.parse_args()
    api.add_resource(Todos, "/todos", "/tasks")
    @late.resource("/ping")
    class Ping(Resource):
        def get(self):
            return {"up": True}
    late.init_app(app)
    app.register_blueprint(bp)
    """).routes()
    assert set(routes) == {
        "GET /ping",
        *(f"{m} /api/v1/{name}" for m in ("GET", "POST") for name in ("todos", "tasks")),
    }
    listing, creation = routes["GET /api/v1/todos"], routes["POST /api/v1/todos"]
    assert (parameters(listing), listing["returns"]) == ({("page", "query"): ["default 1"]}, "{task}")
    assert (parameters(creation), creation["error_codes"]) == (
        {("task", "body"): ["required", "one of ['a', 'b']"]},
        [400],
    )
    assert routes["GET /ping"]["returns"] == "{up}"


def test_flask_restx(project):
    routes = project("""
    == app.py
    from flask import Flask
    from flask_restx import Api, Resource
    from cats import ns
    api = Api(Flask(__name__), prefix="/api")
    api.add_namespace(ns)
    api.add_namespace(ns, "/pets")
    dogs = api.namespace("dogs", path="/hounds")
    @api.route("/ping")
    @dogs.route("/")
    class Ping(Resource):
        def get(self): ...
    == cats.py
    from flask_restx import Namespace, Resource, fields
    ns = Namespace("cats")
    cat = ns.model("Cat", {"id": fields.Integer(readonly=True), "name": fields.String(required=True, max_length=9)})
    @ns.route("/<id>")
    @ns.response(404, "No such cat")
    class Cat(Resource):
        @ns.expect(cat, validate=True)
        @ns.marshal_with(cat)
        def put(self, id):
            ns.abort(409)
    """).routes()
    assert set(routes) == {"GET /api/ping", "GET /api/hounds/", "PUT /api/cats/<id>", "PUT /api/pets/<id>"}
    put = routes["PUT /api/cats/<id>"]
    assert put["parameters"][1]["fields"] == [
        {"name": "name", "type": "String", "constraints": ["required", "max length 9"]}
    ]
    assert (put["returns"], put["error_codes"]) == ("Cat", [400, 404, 409])


def test_a_page_tells_more_than_an_early_redirect(project):
    routes = project("""
    == app.py
    from flask import Flask, redirect, render_template, session
    app = Flask(__name__)
    @app.get("/login")
    def login():
        if "user" in session:
            return redirect("/")
        return render_template("login.html")
    """).routes()
    assert routes["GET /login"]["returns"] == "HTML"


def test_before_request_guards_a_blueprint_with_those_nested_in_it_but_not_a_whole_application(project):
    routes = project("""
    == app.py
    from flask import Blueprint, Flask, abort, g
    from flask_login import login_required
    app = Flask(__name__)
    admin, logs = Blueprint("admin", __name__), Blueprint("logs", __name__)
    @admin.get("/users")
    def users(): ...
    @logs.get("/logs")
    def lines(): ...
    @app.get("/")
    def home(): ...
    @admin.before_request
    @login_required
    def staff():
        if not g.user.is_staff:
            abort(403)
    def maintenance():
        if g.is_closed:
            return "closed", 503
    admin.register_blueprint(logs)
    app.register_blueprint(admin)
    app.before_request(maintenance)
    """).routes()
    inside = ["login_required", "app.py::staff"], [403]
    assert {key: (route["guards"], route["error_codes"]) for key, route in routes.items()} == {
        "GET /": ([], []),
        "GET /users": inside,
        "GET /logs": inside,
    }
