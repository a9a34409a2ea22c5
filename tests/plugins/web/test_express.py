def parameters(api):
    return {(parameter["name"], parameter["in"]) for parameter in api["parameters"]}


def test_prefixes_apply_across_module_systems(project):
    routes = project("""
        == app.js
        const express = require('express');
        const app = express();
        app.set('x', 1).use(['/v1', '/v2'], require('./api'));
        app.get('env');
        app.options('*', require('cors')());
        require('./health')(app);
        == health.js
        module.exports = function (server) { server.all('/health', (req, res) => res.send('ok')); };
        == api.js
        const router = require('express').Router();
        const parts = [{path: '/users', route: require('./users.mjs').default}];
        parts.forEach((part) => { router.use(part.path, part.route); });
        module.exports = router;
        == users.mjs
        import { Router } from 'express';
        const users = Router().get('/', (req, res) => {});
        users.route('/:id').get((req, res) => {}).delete((req, res) => {});
        users.get(/^\\/by-year\\/(?<year>\\d+)$/, (req, res) => {});
        export default users;
    """).routes()
    inner = ("GET {}/users", "GET {}/users/:id", "DELETE {}/users/:id", "GET {}/users/by-year/<year>")
    assert set(routes) == {"ANY /health", *(route.format(prefix) for route in inner for prefix in ("/v1", "/v2"))}


def test_routers_kept_on_instances(project):
    routes = project("""
        == app.ts
        import express from 'express';
        import { Users, Orders } from './routes';
        class App {
          public app: express.Application;
          constructor(parts: Part[]) { this.app = express(); this.mount(parts); }
          private mount(parts: Part[]) { parts.forEach(part => { this.app.use('/api', part.router); }); }
        }
        new App([new Users(), new Orders()]);
        == routes.ts
        import { Router } from 'express';
        export class Users {
          path = '/users';
          router = Router();
          constructor() { this.declare(); }
          declare() { this.router.get(`${this.path}/:id`, this.one.bind(this)); }
          one(req, res) {}
        }
        export class Orders {
          router: Router;
          constructor() { this.router = Router(); this.router.post('/orders', this.add); }
          add = (req, res) => {};
        }
    """).routes()
    assert {key: api["handler"] for key, api in routes.items()} == {
        "GET /api/users/:id": "Users.one",
        "POST /api/orders": "Orders.add",
    }


def test_a_route_is_described_through_its_wrapper(project):
    routes = project("""
        == app.js
        const app = require('express')();
        const createError = require('http-errors');
        const asyncHandler = require('express-async-handler');
        const guarded = (fn) => (req, res, next) => Promise.resolve(fn(req, res, next)).catch(next);
        const search = guarded(async (req, res, next) => {
          const { title, tags } = req.body;
          if (!req.query.page) return res.status(400).json({ error: 'page' });
          if (!req.get('X-Team')) return next(createError(404));
          res.json({ total: 1, items: [] });
        });
        function save(req, res) { store(req.body); res.sendStatus(409); }
        app.post('/search', search);
        app.put('/save', asyncHandler(save));
    """).routes()
    api = routes["POST /search"]
    assert (api["handler"], api["returns"], api["error_codes"]) == ("search", "{total, items}", [400, 404])
    assert parameters(api) == {("title", "body"), ("tags", "body"), ("page", "query"), ("x-team", "header")}
    api = routes["PUT /save"]
    assert (api["handler"], api["error_codes"], parameters(api)) == ("save", [409], {("body", "body")})


def test_middleware_guards_only_what_follows_it_under_its_path(project):
    routes = project("""
        == app.js
        const express = require('express');
        const app = express(), admin = express.Router();
        const ok = (req, res) => {};
        function login(req, res, next) { if (!req.user) return res.sendStatus(401); next(); }
        function staff(req, res, next) { if (!req.user.staff) return res.sendStatus(403); next(); }
        app.use(express.json());
        app.get('/open', ok);
        app.use(login);
        app.all('/admin/*', staff);
        app.get('/administrators', ok);
        admin.get('/stats', ok);
        app.use('/admin', admin);
        app.use((error, req, res, next) => res.sendStatus(500));
    """).routes()
    assert {key: (api["guards"], api["error_codes"]) for key, api in routes.items()} == {
        "GET /open": ([], []),
        "GET /administrators": (["app.js::login"], [401]),
        "GET /admin/stats": (["app.js::login", "app.js::staff"], [401, 403]),
    }


def test_validators_give_parameters_their_limits(project):
    routes = project("""
        == app.js
        const app = require('express')();
        const Joi = require('joi');
        const { body } = require('express-validator');
        const validate = (schema) => (req, res, next) => next();
        const listing = { query: Joi.object().keys({ limit: Joi.number().max(50).required() }) };
        app.get('/a', validate(listing), (req, res) => {});
        app.post('/b', [body('name').isLength({ min: 3 }).withMessage('short')], (req, res) => {});
    """).routes()
    assert routes["GET /a"]["parameters"] == [
        {"name": "limit", "in": "query", "type": "number", "constraints": ["max 50", "required"]}
    ]
    assert routes["POST /b"]["parameters"] == [{"name": "name", "in": "body", "constraints": ["length min 3"]}]


def test_a_mount_that_cannot_be_evaluated_is_reported(project):
    index = project("""
        == app.js
        const app = require('express')();
        for (const name of list()) app.use('/api', require(`./routes/${name}`));
        == routes/a.js
        module.exports = require('express').Router().get('/a', (req, res) => {});
    """).index()
    assert [api["route"] for api in index["apis"]] == ["/a"]
    assert {problem["slug"] for problem in index["unresolved"]} == {"unresolved-mount", "unmounted-router"}


def test_each_subclass_has_its_own_router(project):
    routes = project("""
        == app.ts
        import express, { Router } from 'express';
        abstract class Controller { router = Router(); }
        class Users extends Controller { constructor() { super(); this.router.get('/me', (req, res) => {}); } }
        class Orders extends Controller { constructor() { super(); this.router.get('/last', (req, res) => {}); } }
        express().use('/users', new Users().router).use('/orders', new Orders().router);
    """).routes()
    assert set(routes) == {"GET /users/me", "GET /orders/last"}


def test_each_caller_of_a_factory_has_its_own_router(project):
    routes = project("""
        == app.js
        const express = require('express');
        function check(req, res, next) { req.pass ? next() : res.sendStatus(401); }
        const guarded = () => express.Router().use(check);
        const a = guarded(), b = guarded();
        a.get('/one', (req, res) => {});
        b.get('/two', (req, res) => {});
        express().use('/a', a).use('/b', b);
    """).routes()
    assert {key: api["guards"] for key, api in routes.items()} == {
        "GET /a/one": ["app.js::check"],
        "GET /b/two": ["app.js::check"],
    }


def test_a_handler_may_call_its_parameters_anything(project):
    api = project("""
        == app.js
        require('express')().post('/a', ({ body }, out) => {
          if (!body.name) return out.sendStatus(422);
          out.json({ id: 1 });
        });
    """).routes()["POST /a"]
    assert (parameters(api), api["error_codes"], api["returns"]) == ({("name", "body")}, [422], "{id}")


def test_errors_take_their_status_from_their_class_or_from_error_middleware(project):
    routes = project("""
        == errors.js
        export class ApiError extends Error {
          constructor(message, status = 500) { super(message); this.status = status; }
        }
        export class Gone extends ApiError { constructor() { super('gone', 410); } }
        export class Locked extends Error { statusCode = 423; }
        export class Missing extends Error {}
        export class NoUser extends Missing {}
        export class Taken extends Error {}
        export function onError(error, req, res, next) {
          if (error instanceof Missing) res.status(404).end();
          else if (error.name === 'Taken') res.status(409).end();
          else res.status(500).end();
        }
        == app.js
        import express from 'express';
        import { ApiError, Gone, Locked, Missing, NoUser, Taken, onError } from './errors.js';
        const app = express();
        function find() { throw new Missing(); }
        app.get('/given', (req, res) => { throw new ApiError('no', 403); });
        app.get('/inherited', (req, res) => { throw new Gone(); });
        app.get('/field', (req, res, next) => next(new Locked()));
        app.get('/set', (req, res, next) => { const error = new Error(); error.status = 402; next(error); });
        app.get('/class', (req, res) => find());
        app.get('/subclass', (req, res) => { throw new NoUser(); });
        app.get('/name', (req, res, next) => next(new Taken()));
        app.get('/caught', (req, res) => { try { find(); } catch { res.end(); } });
        app.use(onError);
    """).routes()
    assert {key.removeprefix("GET /"): api["error_codes"] for key, api in routes.items()} == {
        "given": [403], "inherited": [410], "field": [423], "set": [402], "class": [404], "name": [409], "caught": [],
        "subclass": [404],
    }  # fmt: skip
