"""A module that a test mocks does not run for it."""

SHOP = """
    == package.json
    {"devDependencies": {"vitest": "1"}}
    == src/money.ts
    export function cents(amount) {
      return amount * 100;
    }
    == src/mocked.test.ts
    import { cents } from "./money";
    vi.mock("./money", () => ({ cents: () => 1 }));
    test("it", () => cents(1));
    == src/restored.test.ts
    import { cents } from "./money";
    vi.mock("./money", () => vi.importActual("./money"));
    test("it", () => cents(1));
"""


def test_a_mock_spares_a_test_unless_it_asks_for_the_real_module(project):
    shop = project(SHOP)
    shop.run("sync")
    shop.edit("src/money.ts", "100", "1000")
    assert shop.call("diff", "--tests").stdout.splitlines() == ["src/restored.test.ts"]
