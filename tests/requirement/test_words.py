"""How the words of a requirement reach the words of the code."""

import json

import pytest

from archmap.lib.ask.requirement import glossary
from archmap.lib.ask.requirement.terms import term_counts, words

APP = """
    == a.py
    def reset_password(user): ...
    == b.py
    def delete_invoice(number): ...
    == c.py
    def sign_out(): ...
    == d.py
    # 根据舌苔判断体质
    def judge(): ...
    == e.py
    def stash_wish_list(): ...
    == f.py
    def frobnicate(gizmo): ...
    == g.py
    def quantize(): ...
    == h.py
    def to_s3(): ...
"""


def test_names_are_cut_into_words():
    assert words("getHTTPHeader user_IDs déjà-vu 登录Form") == [
        *("get", "http", "header", "user", "ids", "deja", "vu", "登录", "form")
    ]


def test_terms_are_stems_and_pairs():
    assert term_counts("OrderItems order_item 购物车") == {"order": 2, "item": 2, "order item": 2, "购物": 1, "物车": 1}


@pytest.mark.parametrize(
    ("requirement", "file"),
    [
        ("Passwords should be reset monthly", "a.py"),
        ("Changer les mots de passe", "a.py"),
        ("REINITIALISEES", "a.py"),
        ("忘记密码", "a.py"),
        ("Les factures supprimées", "b.py"),
        ("Les lignes supprimées", "b.py"),
        ("删除发票", "b.py"),
        ("Remove a bill", "b.py"),
        ("Déconnexion automatique", "c.py"),
        ("舌苔识别不准", "d.py"),
        ("Share a wishlist", "e.py"),
        ("La quantization des poids", "g.py"),
        ("Upload to S3", "h.py"),
    ],
)
def test_a_requirement_finds_its_file(project, ranked, requirement, file):
    assert ranked(project(APP), requirement)[0] == file


CATALOGUES = {
    "gettext": {
        "locale/fr/LC_MESSAGES/app.po": 'msgid "Gizmo"\nmsgstr ""\n"Bidule"\n\nmsgid "Other"\nmsgstr "Chose"\n',
    },
    "json": {
        "lang/en-US.json": json.dumps({"menu": {"k1": "Gizmo", "k2": "Other"}}),
        "lang/fr-FR.json": json.dumps({"menu": {"k1": "Bidulé", "k2": "Chose"}}),
    },
    "keys alone": {"lang/fr.json": '{"gizmo": "Bidule"}'},
    "script": {"i18n/fr/menu.ts": "export default {\n  gizmo:\n    'L\\'autre bidule',\n}"},
    "yaml": {"locales/fr.yml": "menu:\n  gizmo: Bidule\n"},
}


@pytest.mark.parametrize("kind", CATALOGUES)
def test_the_projects_catalogue_translates_what_the_glossary_lacks(project, ranked, kind):
    app = project(APP)
    assert ranked(app, "Montrer les bidules") == []
    for name, content in CATALOGUES[kind].items():
        app.write(name, content)
    assert ranked(app, "Montrer les bidules")[0] == "f.py"


def test_a_chinese_catalogue_translates_too(project, ranked):
    app = project(APP)
    app.write("lang/zh-CN.json", '{"gizmo": "玩意"}')
    assert ranked(app, "显示玩意")[0] == "f.py"


def test_an_english_word_is_not_read_as_french(project, ranked):
    app = project("== a.py\ndef order(): ...\n== b.py\ndef lot(): ...\n== c.py\ndef batch(): ...")
    assert ranked(app, "Number the lot") == ["b.py"]


def test_the_glossary_is_broad_and_no_word_in_it_is_a_stop_word():
    assert len(glossary.chinese()) > 1000
    assert not glossary.chinese().keys() & glossary.stop_words("zh")
