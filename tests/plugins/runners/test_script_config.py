from functools import partial

import pytest

from archmap.lib.model.config_values import PROJECT, Regex, Unknown, items, lookup, strings
from archmap.lib.model.script_config import ScriptConfigs
from archmap.tasks.reading import code_of

OTHERS = {
    "web/base.js": "module.exports = { test: { include: ['a'] } };",
    "web/lists.ts": "export const A = ['a']; export const make = (x) => ({ test: { include: [...A, x] } });",
    "web/data.json": '{"include": ["a", "b"], /* a comment */}',
    "kit/package.json": '{"name": "@shop/kit", "exports": {"./base": {"types": "./no.d.ts", "default": "./b.js"}}}',
    "kit/b.js": "export default { test: { include: ['a', 'b'] } };",
}
SPELLINGS = [
    "const A = 'a'; export default defineConfig({ test: { include: [A, `${'b'}`] } }) satisfies Config;",
    "const base = require('./base'); module.exports = { ...base, test: { include: [...base.test.include, 'b'] } };",
    "import base from './base.js'; export default mergeConfig(base, defineConfig({ test: { include: ['b'] } }));",
    "import { make } from './lists'; export default async () => make('b');",
    "const { include } = require('./data.json'); module.exports = withPlugin({ dir: '.' })({ test: { include } });",
    "export default ({ mode }) => { if (mode) return { test: { include: 'a' } }; return { test: { include: 'b' } } }",
    "const c = { test: { include: ['a'] } }; if (process.env.CI) c.test.include.push('b'); module.exports = c;",
    "export default { test: { include: 'a', ...(process.env.CI && { include: 'b' }) } };",
    "exports.test = { include: ['a'].concat(['b'].map((name) => '' + name)) };",
    "export { default } from '@shop/kit/base';",
]


def reader(text):
    files = OTHERS | {"web/c.ts": text}
    return ScriptConfigs(files, files.get, partial(code_of, files.get))


@pytest.mark.parametrize("text", SPELLINGS)
def test_settings_are_read_however_they_are_built(text):
    assert strings(lookup(reader(text).value("web/c.ts"), "test", "include")) == ["a", "b"]


def test_paths_patterns_and_unknowns_keep_their_meaning():
    configs = reader("""
        import path from 'node:path'; import { defaults } from 'lib'; import base from './base';
        export default { base, all: [path.join(__dirname, '../x'), fileURLToPath(new URL('./y', import.meta.url)),
                                     path.resolve('z'), /a\\.b/, ...defaults.all] };
    """)
    paths = [f"{PROJECT}/x", f"{PROJECT}/web/y", f"{PROJECT}/web/z"]
    assert items(configs.value("web/c.ts")["all"]) == [*paths, Regex(r"a\.b"), Unknown("lib.defaults.all")]
    assert configs.sources("web/c.ts") == ("web/c.ts", "web/base.js")


@pytest.mark.parametrize("text", ["", "const f = () => [f(), f(), f()]; export default f()[9].x;", "export default ("])
def test_what_cannot_be_read_is_unknown(text):
    assert isinstance(reader(text).value("web/c.ts"), Unknown)
