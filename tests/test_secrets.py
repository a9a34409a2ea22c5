import pytest

from archmap.lib.model.secrets import MASK, masked, masked_data, masked_value, shortened

# Invented, and built in pieces so that scanners leave this file alone.
RANDOM = "Zq8fK2mW" + "x7RtB4nL" + "c9VdH3sY"
HEX = "5f0c9a7e" * 4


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
        '"hunter2" != user.password.strip()',
        'compare_digest(b"hunter2", given)',
        'req.get("x-internal") !== "hunter2"',
        'jwt.verify(given, process.env.JWT || "hunter2")',
        '["hunter2"].includes(req.query.token)',
        'writer.option("password", "hunter2")',
        'connect(auth=("me", "hunter2"))',
        'password_prod = "hunter2 and then it is cut',
        """run("ALTER USER me IDENTIFIED BY 'hunter2'")""",
        "mongodb://me:a@hunter2@host/db",
        "me:hunter2@tcp(db:3306)/shop",
        "curl -u me:hunter2 host",
        "${DB_PASSWORD:-hunter2}",
        "Mot de passe : hunter2",
        "密码是hunter2，勿外传",
        "-----BEGIN RSA PRIV" + "ATE KEY----- hunter2",
        "https://hooks.slack" + ".com/services/T1/B1/hunter2",
        "use gh" + f"p_hunter2{RANDOM}",
    ],
)
def test_credentials_are_masked(text):
    assert "hunter2" not in masked(text)


@pytest.mark.parametrize(
    "text",
    [
        'reset_password = "/reset"',
        "token is None",
        "(a, token=None)",
        "https://x.org/a@b",
        "key == 'size'",
        "(token: OAuth2Token, password: str, max_tokens=4096)",
        "connect(user=user, password=password)",
        'request.headers["Content-Type"] == "text/csv"',
        '"token" not in request.args',
        'header.startswith("Bearer ")',
        'headers = {"Authorization": f"Bearer {token}"}',
        "postgresql://{user}:{password}@{host}/shop",
        "http://localhost:8000/users/@me",
        "Reset the user's password: it is sent by mail.",
        "POST /auth/token/refresh",
        'kind.startswith("varchar(")',
        '("token", "filters", "var")',
        "changed sk-learn-model-selection/run.py",
        f"changed assets/key-{RANDOM}.js",
        f"reverts {HEX}",
        "calls convertUtf8ToBase64UrlV2 and getS3BucketIdByV4Arn",
    ],
)
def test_other_text_is_kept(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "name",
    ["PGPASSWORD", "dbPass", "token_prod", "motDePasseBase", "clé_api", "数据库密码_生产", "secrets.vendor.code"],
)
def test_a_value_is_masked_by_its_name(name):
    assert masked_value(name, ["sunshine", {"inner": "sunshine"}]) == [MASK, {"inner": MASK}]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_tokens", 4096),
        ("token_url", "https://example.com/oauth/token"),
        ("primary_key", "order_id"),
        ("sort_key", "created_at"),
        ("password_min_length", 12),
        ("密码长度", 1024),
        ("auth.type", "kerberos"),
        ("pad_token", "[PAD]"),
        ("checksums.orders", HEX),
        ("folder_id", RANDOM),
        ("model", "sentence-transformers/all-MiniLM-L6-v2"),
        ("password", "${DB_PASSWORD}"),
    ],
)
def test_a_value_that_is_no_secret_is_kept(name, value):
    assert masked_value(name, value) == value


@pytest.mark.parametrize("value", [RANDOM, HEX, "Sunshine42!"])
def test_a_value_is_masked_by_its_shape(value):
    assert masked_value("vendor", value) == MASK


def test_a_cut_does_not_uncover_a_secret():
    assert shortened('"a long phrase of many words" == password', 20) == '"***" == password'


def test_records_keep_what_identifies_them():
    record = {"files": {f"a/{RANDOM}.py": {"digest": RANDOM, "lines": b"x"}}, "modules": {"src_auth": HEX * 2}}
    assert masked_data(record | {"note": "password=hunter2"}) == record | {"note": "password=***"}


def test_a_constant_is_masked_only_where_it_is_a_secret(project):
    shop = project(f"""
        == main.py
        import requests
        from fastapi import FastAPI
        app = FastAPI()
        REFRESH_TOKEN = "refresh"
        ADMIN_PASSWORD = "sunshine"
        FEED_TOKEN = "{HEX}"
        @app.get(f"/{{REFRESH_TOKEN}}")
        def refresh(word: str = ADMIN_PASSWORD):
            requests.get(f"https://example.com/{{FEED_TOKEN}}/rows")
    """)
    shop.run()
    written = b"".join(shop.artifacts().values()).decode()
    assert '"route": "/refresh"' in written
    assert "example.com/***/rows" in written
    assert "sunshine" not in written
    assert HEX not in written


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


def test_a_token_in_a_route_is_masked_in_the_calls_that_explain_a_test(project):
    token = "whsec_" + "Zq7Rk2Xw9Lm4Tb8Vn3Yc"
    shop = project(f"""
        == app.py
        from flask import Flask
        app = Flask(__name__)
        @app.post("/hooks/{token}")
        def paid():
            return "ok"
        == test_app.py
        from app import app
        def test_paid():
            app.test_client().post("/hooks/{token}")
    """)
    assert shop.tests_after("app.py", '"ok"', '"done"') == {"test_app.py"}
    assert "POST /hooks/***" in shop.json("diff_impact.json")["test_selection"]["calls"]["test_app.py"]
    assert token not in shop.text("diff_impact.json") + shop.text("diff_history.jsonl")
