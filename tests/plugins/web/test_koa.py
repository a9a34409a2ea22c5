def test_prefixes_nested_routers_and_mounted_applications(project):
    routes = project("""
        == app.js
        const Koa = require('koa'), mount = require('koa-mount'), Router = require('@koa/router');
        const app = new Koa(), inner = new Koa(), api = new Router({ prefix: '/v1' });
        api.use('/shop', require('./users').routes());
        inner.use(api.routes()).use(api.allowedMethods());
        app.use(mount('/api', inner));
        == users.js
        const router = require('koa-router')();
        router.prefix('/users');
        router.get('/', async ctx => {}).del('remove', '/:id', async ctx => {});
        module.exports = router;
    """).routes()
    assert set(routes) == {"GET /api/v1/shop/users", "DELETE /api/v1/shop/users/:id"}


def test_the_context_gives_parameters_answers_and_errors(project):
    api = project("""
        == app.ts
        import Koa, { Context } from 'koa';
        import Router from 'koa-router';
        const router = new Router();
        router.post('/notes', async (c: Context) => {
          const { text } = c.request.body;
          c.assert(c.query.draft, 422);
          if (!text) c.throw(400, 'empty');
          if (taken(text)) {
            c.status = 409;
            c.body = { error: 'taken' };
            return;
          }
          c.body = { id: 1 };
        });
        new Koa().use(router.routes());
    """).routes()["POST /notes"]
    assert [(p["name"], p["in"]) for p in api["parameters"]] == [("text", "body"), ("draft", "query")]
    assert (api["returns"], api["error_codes"], api["framework"]) == ("{id}", [400, 409, 422], "Koa")
