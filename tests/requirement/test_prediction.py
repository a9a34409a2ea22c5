"""What a requirement writes and shows."""

import pytest


def test_the_best_module_comes_first_with_its_symbols(shop):
    outcome = shop.run("Bigger", "discount")
    assert (outcome["mode"], outcome["modules"], outcome["files_parsed"]) == ("requirement", 1, 0)
    assert outcome["written"] == ["precise_analysis.json", "precise_meta.json"]
    file = {"functions": ["discount"], "classes": [], "routes": [], "words": ["discount"], "named_by": [], "line": 1}
    file["relevance"] = pytest.approx(0.95, abs=0.05)
    assert shop.json("precise_analysis.json") == [
        {
            "module_id": "shop_orders",
            "module_path": "shop/orders/",
            "files": [{"file_path": "pricing.py", **file}],
            "route_to_files": {},
            "keyword_matches": ["pricing.py"],
        }
    ]
    meta = shop.json("precise_meta.json")
    assert meta["match_sources"] == {"shop_orders": ["vector", "keyword"]}
    assert meta["confidence"] == {"shop_orders": "high"}


def test_dependencies_are_followed_both_ways_and_listed_apart(project):
    chain = "".join(f"== m{n}/code.py\nimport m{n + 1}.code\n" for n in range(5)) + "== m5/code.py\n"
    app = project(chain + "== m2/tariff.py\n")
    app.run("New tariff")
    meta = app.json("precise_meta.json")
    assert (list(meta["confidence"]), meta["upstream"], meta["downstream"]) == (
        ["m2"],
        ["m3", "m4", "m5"],
        ["m0", "m1"],
    )


@pytest.mark.parametrize("requirement", ["xylophone quokka", "the of and", "?!", "1234 5678", "ключ доступа"])
def test_no_match_gives_an_empty_list_and_says_so(shop, requirement):
    assert "Nothing matches" in shop.call(requirement).stdout
    assert shop.json("precise_analysis.json") == []


def test_a_project_without_code_matches_nothing(project):
    assert "Nothing matches" in project().call("Add a login").stdout


def test_a_page_of_text_finds_its_subject(shop, ranked):
    page = "Hello all,\n\nAs said at the meeting on Monday, customers ask for a discount. " * 40
    assert ranked(shop, page + "Please reply to this address.")[0] == "shop/orders/pricing.py"


def test_a_name_or_a_path_outweighs_a_passing_mention(project, ranked):
    app = project("== a.py\nx = 1  # no invoice here\n== b.py\ndef invoice(): ...\n== invoices/invoice.py\ninvoice = 1")
    assert ranked(app, "Number each invoice")[:2] == ["invoices/invoice.py", "b.py"]


def test_a_past_migration_comes_after_living_code(project, ranked):
    app = project("== app/migrations/0002_step.py\ninvoice = 1\n== app/zone/step.py\ninvoice = 1\n")
    assert ranked(app, "Number each invoice")[0] == "app/zone/step.py"


def test_tests_are_not_predicted(shop, ranked):
    shop.write("tests/test_discount.py", "def test_discount(): ...")
    assert ranked(shop, "Bigger discount") == ["shop/orders/pricing.py"]


def test_only_changed_files_are_read_again(shop, ranked, monkeypatch):
    from archmap.lib.ask.requirement import term_index

    shop.run("Bigger discount")
    shop.edit("shop/news/digest.py", "To: ", "Coupon for ")
    counted, count = [], term_index.term_counts
    monkeypatch.setattr(term_index, "term_counts", lambda text: counted.append(text) or count(text))
    assert ranked(shop, "Send a coupon") == ["shop/news/digest.py"]
    assert "Coupon" in "".join(counted) and "subtotal" not in "".join(counted)


def test_the_result_does_not_depend_on_caches(shop):
    shop.run("Weekly discount for users")
    copy = shop.copy("archmap")
    copy.run("Weekly discount for users")
    assert copy.text("precise_analysis.json") == shop.text("precise_analysis.json")


def test_no_credential_is_copied(shop):
    shop.write("deploy/values.yaml", "password: hunter2\n")
    shop.run("Move the discount to postgres://shop:swordfish@db/shop")
    stored = b"".join(path.read_bytes() for path in (shop.out / ".cache/terms.msgpack", shop.out / "precise_meta.json"))
    assert b"hunter" not in stored and b"swordfish" not in stored


def test_the_terminal_gives_the_reason_for_each_match(shop):
    heading, module, file = shop.call("Bigger discount").stdout.splitlines()[:3]
    assert heading == "Files, each with its chance of changing"
    assert module == "  shop/orders/  high confidence (vector, words)"
    assert file.split()[1:] == ["pricing.py:1", "discount", "[discount]"]
    assert "confiance élevée (vecteur, mots)" in shop.call("Bigger discount", "--language", "fr").stdout
