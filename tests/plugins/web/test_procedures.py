import pytest

TRPC = """
    == package.json
    {"dependencies": {"@trpc/server": "11", "next": "15"}, "devDependencies": {"vitest": "3"}}
    == server/trpc.ts
    import { initTRPC, TRPCError } from '@trpc/server';
    export const t = initTRPC.create();
    const signedIn = t.middleware(({ ctx, next }) => {
      if (!ctx.user) throw new TRPCError({ code: 'UNAUTHORIZED' });
      return next();
    });
    export const member = t.procedure.use(signedIn).meta({}).meta({}).meta({}).meta({}).meta({}).meta({}).meta({});
    == server/ferries.ts
    import { TRPCError } from '@trpc/server';
    import { z } from 'zod';
    import { member, t } from './trpc';
    const seats = z.object({ seats: z.number().min(1) });
    export const ferries = t.router({
      list: t.procedure.query(({ ctx }) => {
        return { count: 1 };
      }),
      enrol: member.input(z.object({ id: z.string() }).omit({ id: true }).and(seats)).mutation(({ ctx }) => {
        if (ctx.full) throw new TRPCError({ code: 'CONFLICT' });
        return ctx.db.query('INSERT INTO ferries VALUES (1)');
      }),
    });
    == server/root.ts
    import { lazy } from '@trpc/server';
    import { ferries } from './ferries';
    import { t } from './trpc';
    export const root = t.router({ ferry: ferries, dock: lazy(() => import('./docks')) });
    export type Root = typeof root;
    == server/docks.ts
    import { t } from './trpc';
    export const docks = t.router({ free: t.procedure.query(() => {
      return 3;
    }) });
    == server/jobs.ts
    export const nightly = (ctx) => ctx.api.ferry.list();
    == app/api/enrol/route.ts
    export const POST = () => serverCaller.ferry.enrol({});
    == server/rows.ts
    export const store = (ctx) => ctx.db.ferry.enrol({});
    == app/api/trpc/[trpc]/route.ts
    import { fetchRequestHandler } from '@trpc/server/adapters/fetch';
    import { root } from '../../../../server/root';
    const createContext = () => ({ user: 'anyone' });
    export const POST = (req) => fetchRequestHandler({ req, router: root, createContext });
    == web/client.ts
    import { createTRPCClient } from '@trpc/client';
    import type { Root } from '../server/root';
    export const client = createTRPCClient<Root>({});
    == web/book.ts
    import { client } from './client';
    export const book = () => client.ferry.enrol.mutate({});
    export const sink = () => client.ferry.sink.mutate({});
    == web/Docks.svelte
    <script>import { client } from './client';</script>
    {#await client.dock.free.query()}...{/await}
    == test/book.test.ts
    import { book } from '../web/book';
    test('book', book);
    == test/docks.test.ts
    import Docks from '../web/Docks.svelte';
    test('docks', () => render(Docks));
    == test/list.test.ts
    import { root } from '../server/root';
    const api = root.createCaller({}).ferry;
    test('list', () => api.list());
    == test/inner.test.ts
    import { ferries } from '../server/ferries';
    test('inner', () => ferries.createCaller({}).enrol({}));
    == test/http.test.ts
    test('any', () => fetch(`/api/trpc/${name}`, { method: 'POST' }));
"""


def test_procedures_have_their_guards_input_errors_tables_and_callers(project):
    tree = project(TRPC)
    routes = tree.routes()
    create, listing = routes["MUTATION ferry.enrol"], routes["QUERY ferry.list"]
    assert (len(create["guards"]), create["error_codes"], create["storages"]) == (1, [400, 401, 409], ["ferries"])
    assert create["parameters"] == [{"name": "seats", "in": "body", "type": "number", "constraints": ["min 1"]}]
    assert create["referenced_by"] == ["app/api/enrol/route.ts", "web/book.ts"]
    assert routes["POST /api/enrol"]["storages"] == ["ferries"]
    assert (listing["referenced_by"], listing["tested_by"]) == (["server/jobs.ts"], ["test/list.test.ts"])
    assert (listing["returns"], routes["QUERY dock.free"]["referenced_by"]) == ("{count}", ["web/Docks.svelte"])
    assert [(gap["slug"], gap["detail"]) for gap in tree.index()["unresolved"]] == [("unresolved-call", "ferry.sink")]


@pytest.mark.parametrize(
    ("path", "old", "tests"),
    [
        ("server/ferries.ts", "VALUES (1)", "book inner http"),
        ("server/ferries.ts", "count: 1", "list http"),
        ("server/docks.ts", "return 3", "docks http"),
        ("app/api/trpc/[trpc]/route.ts", "'anyone", "book docks list inner http"),
    ],
)
def test_an_edit_selects_the_tests_that_call_the_procedure(project, path, old, tests):
    assert project(TRPC).tests_after(path, old, f"{old}0") == {f"test/{name}.test.ts" for name in tests.split()}


def test_graphql_joins_type_definitions_resolvers_and_documents(project):
    tree = project('''
        == schema.ts
        import gql from 'graphql-tag';
        export const typeDefs = gql`
          """ type Query { hidden: Int } """
          extend type Query @key(fields: "id") { pits(depth: Int! = 3, tags: [String!]): [Pit!]! @cached, spare: Int }
          type Pit { id: ID }`;
        == resolvers.ts
        export const Query = { pits: () => db.query('SELECT * FROM pits') };
        export const make = () => ({ Subscription: { dug: { subscribe: () => 1 } } });
        == page.ts
        import gql from 'graphql-tag';
        export const ALL = gql`query ($d: Int) { ...Rest ... on Query { deep: pits(depth: $d) { spare } } } ${REST}`;
        == pits.test.ts
        test('dug', () => send({ query: 'subscription { dug }' }));
    ''')
    routes = tree.routes()
    assert len(tree.index()["apis"]) == len(routes)
    assert {route: (api["referenced_by"], api["tested_by"]) for route, api in routes.items()} == {
        "QUERY pits": (["page.ts"], []),
        "QUERY spare": ([], []),
        "SUBSCRIPTION dug": ([], ["pits.test.ts"]),
    }
    pits = routes["QUERY pits"]
    assert [(p["name"], p["type"]) for p in pits["parameters"]] == [("depth", "Int!"), ("tags", "[String!]")]
    assert (pits["returns"], pits["storages"], pits["file"]) == ("[Pit!]!", ["pits"], "resolvers.ts")


def test_graphql_fields_may_be_built_in_code(project):
    routes = project("""
        == pits.resolver.ts
        import { UseGuards } from '@nestjs/common';
        import { Args, Mutation, Query, Resolver } from '@nestjs/graphql';
        class Foreman { canActivate() { return false; } }
        class Pit {}
        @Resolver()
        export class Pits {
          @Query(() => [Pit], { name: 'pits' }) findAll() {}
          @UseGuards(Foreman) @Mutation(() => Boolean) fill(@Args('id') id: string) {}
        }
        == schema.js
        const { GraphQLObjectType, GraphQLSchema } = require('graphql');
        new GraphQLSchema({ query: new GraphQLObjectType({ fields: () => ({ tons: { resolve: () => 1 } }) }) });
    """).routes()
    assert set(routes) == {"QUERY pits", "MUTATION fill", "QUERY tons"}
    assert (routes["QUERY pits"]["returns"], routes["QUERY pits"]["handler"]) == ("[Pit]", "Pits.findAll")
    fill = routes["MUTATION fill"]
    assert (fill["guards"], fill["parameters"][0]["name"]) == (["pits.resolver.ts::Foreman"], "id")
