APP = """
    == package.json
    {"dependencies": {"hono": "4"}, "devDependencies": {"vitest": "3"}}
    == app.ts
    import { Hono } from 'hono';
    import { bearerAuth } from 'hono/bearer-auth';
    import { zValidator } from '@hono/zod-validator';
    import { z } from 'zod';
    const staff = async (c, next) => c.get('user') ? next() : c.text('no', 403);
    const crates = (table) => new Hono()
      .get('/:name{[^/]+}', (c) => c.req.query('raw') ? c.notFound() : c.json({ weight: 1 }))
      .post('/', zValidator('json', z.object({ weight: z.number() })), (c) => {
        return c.json({ made: 1 }, 201);
      });
    export const app = new Hono().basePath('/api')
      .use('/crates/*', staff).use('/ping', bearerAuth({ token }))
      .get('/ping', (c) => c.text('pong')).get('/ping/deep', (c) => c.text(''))
      .route('/crates', crates('a/b')).route('/more', load());
    export type App = typeof app;
    == page.ts
    import { hc } from 'hono/client';
    import type { App } from './app';
    const client = hc<App>('/');
    export const open = () => client.api.crates[':name'].$get({ param: { name: 'a' } });
    export const lost = () => [client.api.gone.$get(), fetch('/api/more/x')];
    == typed.test.ts
    import { testClient } from 'hono/testing';
    import { app } from './app';
    test('add', () => testClient(app).api.crates.$post({}));
    == ping.test.ts
    import { app } from './app';
    test('ping', () => app.request('/api/ping'));
"""


def test_routes_have_their_guards_parameters_errors_and_typed_callers(project):
    tree = project(APP)
    routes = tree.routes()
    assert {route: (api["guards"], api["error_codes"]) for route, api in routes.items()} == {
        "GET /api/crates/:name": (["app.ts::staff"], [403, 404]),
        "POST /api/crates": (["app.ts::staff"], [400, 403]),
        "GET /api/ping": (["bearerAuth"], [401]),
        "GET /api/ping/deep": ([], []),
    }
    one = routes["GET /api/crates/:name"]
    assert [(p["name"], p.get("constraints")) for p in one["parameters"]] == [
        ("name", ["pattern '[^/]+'"]),
        ("raw", None),
    ]
    assert (one["returns"], one["referenced_by"]) == ("{weight}", ["page.ts"])
    assert [p["name"] for p in routes["POST /api/crates"]["parameters"]] == ["weight"]
    assert [routes[route]["success_codes"] for route in ("POST /api/crates", "GET /api/ping")] == [[201], [200]]
    index = tree.index()
    assert [call["url"] for call in index["unmatched_calls"]] == ["/api/gone"]
    assert [call["url"] for call in index["unverified_calls"]] == ["/api/more/x"]


def test_a_test_is_selected_for_the_route_that_its_typed_client_calls(project):
    assert project(APP).tests_after("app.ts", "made: 1", "made: 2") == {"typed.test.ts"}


def test_a_described_route_has_its_schemas_and_statuses(project):
    api = project("""
        == app.ts
        import { OpenAPIHono, createRoute, z } from '@hono/zod-openapi';
        const body = { content: { 'application/json': { schema: z.object({ tons: z.number() }) } } };
        const route = createRoute({ method: 'put', path: '/presses/{id}', request: { body }, responses: { 409: {} } });
        export default new OpenAPIHono().openapi(route, (c) => c.json({}));
    """).routes()["PUT /presses/{id}"]
    assert ([p["name"] for p in api["parameters"]], api["error_codes"]) == (["id", "tons"], [400, 409])


def test_a_request_that_only_an_adapter_is_known_to_serve_may_reach_any_route_behind_it(project):
    tree = project("""
        == package.json
        {"dependencies": {"hono": "4", "next": "15"}, "devDependencies": {"vitest": "3"}}
        == app/api/[[...route]]/route.ts
        import { Hono } from 'hono';
        import { handle } from 'hono/vercel';
        import { pears } from '../../../pears';
        export const GET = handle(new Hono().basePath('/api').route('/pears', pears));
        == pears.ts
        import { Hono } from 'hono';
        export const pears = new Hono().get('/ripe/now', (c) => {
          return c.json({ count: 1 });
        });
        == links.ts
        export const PREFIX = '/api/pears';
        == any.test.ts
        test('any', () => fetch(`/api/${path}`));
    """)
    assert tree.tests_after("pears.ts", "count: 1", "count: 2") == {"any.test.ts"}
    assert tree.routes()["GET /api/[[...route]]"]["referenced_by"] == []
