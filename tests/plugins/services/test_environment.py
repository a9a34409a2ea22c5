def uses(site):
    return {(use["name"], use["function"], use["line"]) for use in site.index()["env_uses"]}


def test_python_reads_are_listed_where_the_name_is_given(project):
    site = project("""
    == env.py
    import os
    def envstr(name, default=""):
        return os.environ.get(name, default)
    def envbool(name):
        return envstr(name).lower() == "true"
    def plugin(kind):
        return os.environ[f"PLUGIN_{kind}"]
    == conf.py
    from os import environ, getenv
    from env import envbool
    DEBUG = envbool("DEBUG")
    TOKEN = getenv("TOKEN", "hunter2")
    def later():
        environ["WRITTEN"] = "1"
        return "CI" in environ
    """)
    assert uses(site) == {
        ("DEBUG", "conf.py::", 3),
        ("TOKEN", "conf.py::", 4),
        ("CI", "conf.py::later", 7),
        ("PLUGIN_{}", "env.py::plugin", 7),
    }
    assert "hunter2" not in site.text("full_index.json")


def test_settings_libraries(project):
    site = project("""
    == conf.py
    import decouple, environ
    from pydantic import AliasChoices, Field
    from pydantic_settings import BaseSettings, SettingsConfigDict
    from starlette.config import Config
    config, env = Config(".env", env_prefix="S_"), environ.Env()
    config("A"), decouple.config("B"), env("C"), env.bool("D"), env.db()
    class Settings(BaseSettings):
        model_config = SettingsConfigDict(env_prefix="app_")
        port: int = 80
        key: str = Field(validation_alias=AliasChoices("key_a", "key_b"))
    """)
    assert uses(site) == {(name, "conf.py::", 6) for name in ("S_A", "B", "C", "D", "DATABASE_URL")} | {
        ("APP_PORT", "conf.py::Settings", 9),
        ("KEY_A", "conf.py::Settings", 10),
        ("KEY_B", "conf.py::Settings", 10),
    }


def test_script_reads(project):
    site = project("""
    == conf.ts
    import { ConfigService } from "@nestjs/config";
    import { z } from "zod";
    import { A } from "$env/static/private";
    const { B, C = "x" } = process.env;
    const need = (name: string) => process.env[name];
    export const all = [need("D"), import.meta.env.E, Deno.env.get("F"), process.env["G"]];
    z.object({ H: z.string() }).parse(process.env);
    class Mail {
      constructor(private config: ConfigService) {}
      host() { return this.config.get<string>("I") ?? this.config.get("mail.host"); }
    }
    """)
    assert sorted(name for name, _, _ in uses(site)) == list("ABCDEFGHI")
