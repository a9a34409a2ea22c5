NEXT = """
    == package.json
    {"dependencies": {"next": "15"}, "devDependencies": {"vitest": "3"}}
    == next.config.js
    module.exports = withPlugins({
      basePath: process.env.BASE || '',
      async rewrites() { return [{ source: '/legacy/:path*', destination: 'https://old.example/:path*' }]; },
    });
    == middleware.ts
    export function middleware(request) { if (!request.cookies.get('user')) return Response.json({}, { status: 401 }); }
    export const config = { matcher: ['/((?!api/open).*)'] };
    == lib/api.ts
    export const withRole = (handler, role) => async (request) => {
      if (request.role !== role) return new Response(null, { status: 403 });
      return handler(request);
    };
    export async function parse(request, schema) {
      const query = Object.fromEntries(new URL(request.url).searchParams);
      return schema.parse(request.method === 'GET' ? query : await request.json());
    }
    == app/api/vats/[id]/route.ts
    import { z } from 'zod';
    import { parse, withRole } from '../../../../lib/api';
    const OPTIONS = { retries: 1 };
    export async function GET(request) { await parse(request, z.object({ full: z.boolean() })); }
    export async function PUT(request) { await parse(request, z.object({ litres: z.number().max(9) })); }
    export const DELETE = withRole(async () => db.query('DELETE FROM vats WHERE id = 1'), 'cooper');
    == app/api/open/[team]/[[...rest]]/route.ts
    export async function POST(request) {
      const { note } = await request.json();
      return note ? Response.json({ saved: true }) : new Response(null, { status: 204 });
    }
    == app/page.tsx
    import { useCallback } from 'react';
    const useApi = () => ({ send: useCallback((path) => fetch(`/api${path}`, { method: 'POST' }), []) });
    export default function Page() {
      const { send } = useApi();
      send('/open/7');
      send('/open/7/a/b');
      send('/closed');
      fetch('/legacy/list');
    }
    == test/direct.test.ts
    import { DELETE } from '../app/api/vats/[id]/route';
    test('direct', () => DELETE({}));
    == test/http.test.ts
    test('http', () => fetch('/api/vats/1', { method: 'DELETE' }));
    == test/open.test.ts
    test('open', () => fetch('/api/open/1', { method: 'POST' }));
"""


def parameters(api):
    return [f"{parameter['in']} {parameter['name']}" for parameter in api["parameters"]]


def test_a_next_route_has_its_wrappers_and_matching_middleware_as_guards(project):
    routes = project(NEXT).routes()
    assert set(routes) == {f"{method} /api/vats/[id]" for method in ("GET", "PUT", "DELETE")} | {
        "POST /api/open/[team]/[[...rest]]"
    }
    wrapped, plain = routes["DELETE /api/vats/[id]"], routes["POST /api/open/[team]/[[...rest]]"]
    assert wrapped["guards"] == ["middleware.ts::middleware", "lib/api.ts::withRole"]
    assert list(wrapped["guard_arguments"].values()) == [["cooper"]]
    assert (wrapped["error_codes"], wrapped["storages"]) == ([401, 403], ["vats"])
    assert (plain["guards"], plain["returns"], plain["success_codes"]) == ([], "{saved}", [200, 204])
    assert parameters(plain) == ["path team", "path rest", "body note"]


def test_a_helper_applies_a_schema_to_the_query_or_the_body_by_the_method(project):
    routes = project(NEXT).routes()
    assert parameters(routes["GET /api/vats/[id]"]) == ["path id", "query full"]
    assert parameters(routes["PUT /api/vats/[id]"]) == ["path id", "body litres"]


def test_a_catch_all_serves_any_depth_and_a_rewrite_leaves_a_call_unverified(project):
    index = project(NEXT).index()
    assert [call["url"] for call in index["unmatched_calls"]] == ["/api/closed"]
    assert [call["url"] for call in index["unverified_calls"]] == ["/legacy/list"]


def test_a_wrapped_handler_is_reached_by_a_request_and_by_a_direct_call(project):
    selected = project(NEXT).tests_after("app/api/vats/[id]/route.ts", "id = 1", "id = 2")
    assert selected == {"test/direct.test.ts", "test/http.test.ts"}


def test_routes_follow_an_export_and_a_setting(project):
    tree = project(NEXT)
    tree.routes()
    tree.edit("app/api/vats/[id]/route.ts", "export async function PUT", "async function PUT")
    tree.edit("next.config.js", "|| ''", "|| '/cellar'")
    assert {route for route in tree.routes() if "vats" in route} == {
        "GET /cellar/api/vats/[id]",
        "DELETE /cellar/api/vats/[id]",
    }


NUXT = """
    == package.json
    {"dependencies": {"nuxt": "4"}}
    == nuxt.config.ts
    export default defineNuxtConfig({ imports: { dirs: ['~/helpers/**'] } });
    == server/middleware/auth.ts
    export default defineEventHandler((event) => { if (!event.context.user) throw createError({ statusCode: 401 }); });
    == server/utils/yarns.ts
    export const listYarns = () => db.query('SELECT * FROM yarns');
    == server/api/index.get.ts
    export default defineEventHandler((event) => {
      const { colour } = getQuery(event);
      return { yarns: listYarns() };
    });
    == server/api/yarns/[id].patch.ts
    import { z } from 'zod';
    const change = z.object({ ply: z.number() });
    export default defineEventHandler({ onRequest: [], handler: (event) => readValidatedBody(event, change.parse) });
    == app/helpers/deep/format.ts
    export const metres = (length) => `${length} m`;
    == app/pages/index.vue
    <template><p>{{ metres(2) }} {{ ball.listYarns }}</p></template>
"""


def test_nuxt_handlers_reach_what_is_imported_for_them(project):
    tree = project(NUXT)
    routes = tree.routes()
    listing = routes["GET /api"]
    assert (parameters(listing), listing["returns"], listing["storages"]) == (["query colour"], "{yarns}", ["yarns"])
    assert (listing["guards"], listing["error_codes"]) == (["server/middleware/auth.ts::default"], [401])
    assert parameters(routes["PATCH /api/yarns/[id]"]) == ["path id", "body ply"]
    assert tree.json("file_imports.json")["alternatives"]["app/pages/index.vue"] == ["app/helpers/deep/format.ts"]
    tree.edit("server/utils/yarns.ts", "export const", "const")
    assert tree.routes()["GET /api"]["storages"] == []


def test_sveltekit_has_optional_segments_a_base_and_a_hook(project):
    tree = project("""
        == svelte.config.js
        export default { kit: { paths: { base: '/app' } } };
        == src/hooks.server.ts
        import { error } from '@sveltejs/kit';
        import { sequence } from '@sveltejs/kit/hooks';
        const timing = ({ event, resolve }) => resolve(event);
        const member = ({ event, resolve }) => event.locals.user ? resolve(event) : error(403);
        export const handle = sequence(timing, member);
        == src/routes/[[lang]]/[x+2e]combs/[id=integer]/+server.ts
        import { json } from '@sveltejs/kit';
        export const GET = ({ url }) => url.searchParams.get('raw') ? json({}, { status: 410 }) : json({ cells: 6 });
        == src/lib/load.ts
        export const load = () => fetch('/app/.combs/3');
    """)
    api = tree.routes()["GET /app/[[lang]]/.combs/[id=integer]"]
    assert (api["guards"], api["error_codes"]) == (["src/hooks.server.ts::member"], [403, 410])
    assert parameters(api) == ["path lang", "path id", "query raw"]
    assert (api["returns"], api["referenced_by"]) == ("{cells}", ["src/lib/load.ts"])
