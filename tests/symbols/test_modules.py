def modules(project):
    return {module["module_id"]: module for module in project.index()["modules"]}


def test_a_module_is_a_folder_of_business_code(project):
    found = modules(
        project('''
            == main.py
            from src.users import api
            == src/users/__init__.py
            """Accounts and
            roles.

            More."""
            == src/users/api.py
            == src/users/test_api.py
            == web/README.md
            # Web
            [![badge](b)](c)

            The **shop**'s [**pages**](x).
            == web/app.ts
        ''')
    )
    assert list(found) == ["root", "src_users", "web"]
    assert found["root"]["depends_on"] == ["src_users"]
    assert found["src_users"]["files"] == ["__init__.py", "api.py"]
    assert [found[name]["responsibility"] for name in ("src_users", "web")] == [
        "Accounts and roles.",
        "The shop's pages.",
    ]


def test_colliding_ids_are_told_apart_and_stay_so(project):
    shop = project("== a/b/x.py\n== a_b/x.py\n")
    before = set(modules(shop))
    shop.write("a-b/x.py", "")
    assert len(before) == 2 and before < set(modules(shop))


def test_a_subtree_can_be_one_module(project):
    found = modules(project("== archmap.yaml\nmodules: [src/billing/]\n== src/billing/a.py\n== src/billing/tax/b.py\n"))
    assert {name: module["files"] for name, module in found.items()} == {"src_billing": ["a.py", "tax/b.py"]}


def test_a_fingerprint_follows_only_its_own_files(project):
    shop = project("== a/x.py\nx = 1\n== b/y.py\n")
    shop.run()
    before = shop.json("module_hashes.json")["modules"]
    shop.edit("a/x.py", "1", "2")
    shop.run()
    after = shop.json("module_hashes.json")["modules"]
    assert (after["a"] != before["a"], after["b"] == before["b"], len(after["a"])) == (True, True, 64)


def test_a_readme_is_quoted_from_its_first_prose_whatever_the_markup(project):
    found = modules(
        project("""
            == ferry/README.md
            <!--
            Copyright the crew

            Licence: none
            -->

            *Ferry* sells crossings.

            Patches are welcome.
            == ferry/app.py
            == kiosk/README.md
            <h1 align="center">Kiosk</h1>

            <p><a href="d">Docs</a> | <a href="c">Chat</a></p>

            <p align="center">
              <em>Tickets at the quay</em>
            </p>

            Patches are welcome.
            == kiosk/app.py
        """)
    )
    assert [module["responsibility"] for module in found.values()] == ["Ferry sells crossings.", "Tickets at the quay"]
