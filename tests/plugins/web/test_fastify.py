def test_hooks_and_decorations_hold_however_deep_plug_ins_are_nested(project):
    levels = "".join(f"const p{n} = async (f) => f.register(p{n - 1}, {{ prefix: '/{n}' }});" for n in range(1, 8))
    routes = project(f"""
        == plugins.js
        import fp from 'fastify-plugin';
        export default fp(async (fastify) => {{
          const barges = {{ list: () => pool.query('SELECT * FROM barges') }};
          fastify.decorate('barges', barges);
          fastify.decorate('member', async (request, reply) => request.user || reply.unauthorized());
        }});
        == app.js
        import Fastify from 'fastify';
        import plugins from './plugins.js';
        const schema = {{
          querystring: {{ properties: {{ page: {{ type: 'integer', minimum: 1 }} }}, required: ['page'] }},
          response: {{ 200: {{ properties: {{ count: {{}} }} }}, 409: {{}} }},
        }};
        const p0 = async (f) => {{
          f.get('/barges', {{ schema }}, async () => f.barges.list());
          f.addHook('onRequest', f.member);
        }};
        {levels}
        Fastify().register(plugins).register(p7).get('/open', (request, reply) => reply.code(503).send());
    """).routes()
    assert set(routes) == {"GET /7/6/5/4/3/2/1/barges", "GET /open"}
    api = routes["GET /7/6/5/4/3/2/1/barges"]
    assert (api["storages"], api["error_codes"], api["returns"]) == (["barges"], [400, 401, 409], "{count}")
    assert api["parameters"] == [
        {"name": "page", "in": "query", "type": "integer", "constraints": ["required", "minimum 1"]}
    ]
    assert (len(api["guards"]), routes["GET /open"]["guards"], routes["GET /open"]["error_codes"]) == (1, [], [503])


def test_autoload_under_the_command_line_tool_follows_its_options(project):
    tree = project("""
        == package.json
        {"dependencies": {"fastify": "5", "fastify-cli": "7"}}
        == app.js
        const AutoLoad = require('@fastify/autoload'), path = require('path');
        module.exports = async function (fastify, opts) {
          fastify.register(AutoLoad, { dir: path.join(__dirname, 'routes'), autoHooks: true, ignorePattern: /draft/ });
        };
        == routes/locks/autohooks.js
        module.exports = async (fastify) => fastify.addHook('preHandler', async (q, reply) => reply.code(403).send());
        == routes/locks/list.js
        module.exports = async (fastify) => fastify.get('/', async () => []);
        == routes/locks/draft.js
        module.exports = async (fastify) => fastify.get('/draft', async () => []);
        == routes/locks/gates/one.js
        module.exports = { method: 'PUT', url: '/:id', handler: async () => ({}) };
        == routes/old/moved.js
        export const prefixOverride = '/new';
        export default async (fastify) => fastify.get('/place', async () => []);
    """)
    assert {route: api["error_codes"] for route, api in tree.routes().items()} == {
        "GET /locks": [403],
        "PUT /locks/gates/:id": [],
        "GET /new/place": [],
    }
    assert [gap["detail"] for gap in tree.index()["unresolved"]] == ["GET /draft"]


def test_a_plug_in_that_cannot_be_evaluated_leaves_its_calls_unverified(project):
    index = project("""
        == app.js
        const app = require('fastify')();
        app.register(pick(), { prefix: '/extra' });
        app.register(require('@fastify/cors'));
        == page.js
        fetch('/extra/a'); fetch('/other');
    """).index()
    assert [gap["slug"] for gap in index["unresolved"]] == ["unresolved-mount"]
    assert [[call["url"] for call in index[key]] for key in ("unverified_calls", "unmatched_calls")] == [
        ["/extra/a"],
        ["/other"],
    ]
