import random
import re

import pytest

SHOP = {
    "shop/__init__.py": "",
    "shop/api/__init__.py": "",
    "shop/api/views.py": "from shop.domain import order, price\nimport shop.db\n",
    "shop/domain/__init__.py": "",
    "shop/domain/order.py": "from shop import db, util\nimport os\nos.system('x')\n",
    "shop/domain/price.py": "from . import order\n",
    "shop/db.py": "",
    "shop/util.py": "",
    "tests/test_api.py": "import shop.api.views\n",
}
NO_DB = {"scope": "shop/domain", "check": {"type": "imports", "forbid": ["shop.db", "os.system"]}}


def edges(repo, *args):
    [graph] = repo.adr("graph", "--imports", "--format", "json", *args).json["graphs"]
    return {(e["from"], e["to"]): (e["count"], e["breaks"], e["excused"]) for e in graph["edges"]}


def test_the_main_package_is_drawn_and_only_the_import_that_breaks_a_rule_is_marked(repo):
    assert edges(repo.write(SHOP).constraints(NO_DB)) == {
        ("shop.api", "shop.db"): (1, [], []),
        ("shop.api", "shop.domain"): (1, [], []),
        ("shop.domain", "os.system"): (1, ["c"], []),
        ("shop.domain", "shop.db"): (1, ["c"], []),
        ("shop.domain", "shop.util"): (1, [], []),
    }


@pytest.mark.parametrize("name", ["shop.domain", "shop/domain", "./shop/domain/"])
def test_a_module_is_named_or_given_by_its_folder(repo, name):
    assert edges(repo.write(SHOP), name) == {("shop.domain.price", "shop.domain.order"): (1, [], [])}


def test_a_break_inside_one_box_and_a_baselined_one_stay_visible(repo):
    repo.write(SHOP).constraints(NO_DB).adr("baseline", "c")
    assert edges(repo, ".")["shop", "shop"] == (1, [], ["c"])
    assert "style=dashed" in repo.adr("graph", "--imports", "--format", "dot").out


def test_a_wrong_name_and_a_blind_rule_are_reported(repo):
    repo.write(SHOP).constraints(NO_DB | {"scope": "shop/domian"})
    assert "did you mean `shop.domain`" in repo.adr("graph", "--imports", "shop.domian").err
    assert "c is vacuous" in repo.adr("graph", "--imports").err


def test_a_large_graph_is_cut_down_but_keeps_every_break(repo):
    choose = random.Random(1)
    for number in range(300):
        imports = [f"import big.m{other}\n" for other in choose.sample(range(100), 4)]
        repo.write({f"big/m{number}.py": "".join(imports)})
    repo.write({"big/__init__.py": "", "big/low.py": "import big.high\n", "big/high.py": ""})
    repo.constraints({"scope": "big/low.py", "check": {"type": "imports", "forbid": "big.high"}})
    text = repo.adr("graph", "--imports").out
    assert len(re.findall(":::", text)) == 30
    assert text.count("-->") <= 61
    assert "1 of 1 against<br>c" in text and "273 modules" in text
    assert repo.adr("graph", "--imports", "--all").out.count("-->") == len(edges(repo))


def test_a_name_stays_text_in_a_diagram(repo):
    repo.write({'src/a"]<b>.js': "import './c.js'", "src/c.js": ""})
    assert '"a#34;#93;#60;b#62;<br>1 file"' in repo.adr("graph", "--imports").out
    assert r'label="a\"]<b>\n1 file"' in repo.adr("graph", "--imports", "--format", "dot").out


def test_a_declaration_with_no_file_of_its_own_is_drawn_in_the_file_that_holds_it(repo):
    repo.write(
        {"p/Text.kt": "package p\nfun pad() = 1\n", "p/a/A.kt": "package p.a\nimport p.pad\nclass A\n"}
    )
    assert edges(repo, "p") == {("p.a", "p.Text"): (1, [], [])}
