import pytest

from archmap.lib.model.secrets import masked


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://shop:hunter2@db/shop",
        "redis://:hunter2@cache",
        'password == "hunter2"',
        "(host, api_key: str = 'hunter2')",
        '{"client_secret": "hunter2"}',
        'os.getenv("DB_PASSWORD", "hunter2")',
        "/hook?access_token=hunter2&x=1",
        """headers["X-Api-Key"] not in ("a", "hunter2")""",
        """headers.get("Authorization") != "Bearer hunter2" """,
        """args["pw"] != "hunter2" """,
        "Connects with password=hunter2.",
        "Bearer hunter2hunter2hunter2",
    ],
)
def test_credentials_are_masked(text):
    assert "hunter2" not in masked(text)


@pytest.mark.parametrize(
    "text",
    ['reset_password = "/reset"', "token is None", "(a, token=None)", "https://x.org/a@b", "key == 'size'"],
)
def test_other_text_is_kept(text):
    assert masked(text) == text


def test_no_file_holds_a_credential(project):
    shop = project("""
        == main.py
        import requests
        from fastapi import FastAPI, HTTPException
        app = FastAPI()
        DB_PASSWORD = "hunter2"
        @app.get("/a")
        def a(token: str = "hunter2"):
            \"\"\"Reads postgresql://shop:hunter2@db/shop.\"\"\"
            if token != "hunter2":
                raise HTTPException(401)
            requests.get("https://shop:hunter2@example.com/x?secret=hunter2")
    """)
    shop.run()
    shop.write("new.py", "x = 1\n")
    shop.run("lite", "rotated to password=hunter2")
    shop.run("log in with password=hunter2")
    assert not [name for name, content in shop.artifacts().items() if b"hunter2" in content]
