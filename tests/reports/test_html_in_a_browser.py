"""The HTML report as its readers use it, in Chromium."""

import json
import shutil
import subprocess

import pytest
from forgery import key_pair
from sandbox import NO_TODO

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

POLES = {name: {"means": name, "measure": {"type": "text", "count": name}} for name in ("orm", "sql")}
PROSE = "A spreadsheet. <script>document.title='taken'</script> ![x](x.png) " + "w" * 200


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def open_report(repo, browser, tmp_path):
    def decision(number, **keys):
        record = {"id": f"ADR-{number}", "title": f"Title {number}.", "status": "accepted"} | keys
        return {f"decisions/{number}.yaml": json.dumps(record)}

    for number in range(3, 30):
        repo.write(decision(number))
    repo.write(decision(1, context=PROSE, document="docs/one record.md"))
    repo.write(decision(2, amends="ADR-1", document="docs/two.md"))
    repo.write({"docs/one record.md": "First.", "docs/two.md": "See [the first](./one%20record.md#why)."})
    repo.write(
        {f"src/{'deep/' * 20}long/name.py": f"# orm sql TODO {'x' * 300}\n", "src/b.py": "# TODO\n" * 22}
    )
    repo.write({"shop/__init__.py": "", "shop/api.py": "import shop.db", "shop/db.py": "import shop.api"})
    repo.constraints(
        NO_TODO,
        {"id": "order", "scope": "shop", "check": {"type": "layers", "layers": ["shop.api", "shop.db"]}},
        NO_TODO | {"id": "gone", "scope": "nowhere", "decision": "ADR-3"},
        {"id": "t", "kind": "tension", "scope": "src", "poles": POLES, "reference": {"orm": 1, "sql": 1}},
        *({"id": f"u{n}", "rule": f"Café rule {n}.", "decision": "ADR-2"} for n in range(30, 70)),
    )
    pages, errors = [], []

    def open_page(address="", width=1280, command=("validate",), **options):
        file = tmp_path / f"{command[0]}.html"
        if not file.exists():
            file.write_text(repo.adr(*command, "--format", "html").out, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(file.as_uri() + address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors


def shown(page):
    return page.evaluate("all('.item').filter((e) => e.checkVisibility()).map((e) => e.id)")


def test_the_first_screen_has_all_three_failures_and_explains_its_words(open_report):
    page = open_report()
    boxes = [row.bounding_box() for row in page.locator("#failing summary").all()]
    assert len(boxes) == 3 and all(box["y"] + box["height"] < 800 for box in boxes)
    assert "Ungated: the rule is written down, but nothing checks it." in page.inner_text("header")


def test_a_pull_requests_first_screen_has_its_loosenings_and_the_failures(open_report, repo):
    repo.commit()
    rules = json.loads(repo.read("constraints/all.yaml"))
    rules[0]["scope"] = {"include": "src", "exclude": "src/deep"}
    repo.constraints(*rules)
    page = open_report(command=("validate", "--base", "main"))
    assert "Not recorded" in page.inner_text("#change")
    rows = page.locator("#change .stop summary, #failing summary").all()
    assert len(rows) == 4  # the narrower scope lost a finding, and three constraints fail
    for row in rows:
        playwright.expect(row).to_be_in_viewport(ratio=1)


def test_the_keyboard_goes_on_from_the_first_row_that_a_long_list_unfolds(open_report):
    page = open_report()
    page.focus("#decisions .item:nth-child(10) summary")
    for key in ("Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    playwright.expect(page.locator("#decisions .item:nth-child(11) dl")).to_be_visible()


def test_pointing_at_a_module_leaves_its_own_arrows(open_report, repo):
    repo.write({"shop/mail.py": "import shop.db"})
    page = open_report()
    page.hover("[data-module='shop.mail']")
    assert page.locator(".arc:not(.faded)").all_text_contents() == ["shop.mail → shop.db: 1 import"]
    page.hover("h1")
    assert page.locator(".arc:not(.faded)").count() == 3


def test_back_returns_to_the_search_and_the_place(open_report):
    page = open_report()
    page.fill("#search", "cafe")
    page.click("#c-u60 summary")
    link = page.locator("#c-u60 a[href='#d-ADR-2']")
    link.scroll_into_view_if_needed()
    before = shown(page), page.evaluate("scrollY")
    link.click()
    page.wait_for_url("**#d-ADR-2")
    assert page.input_value("#search") == ""
    page.go_back()
    playwright.expect(page.locator("#search")).to_have_value("cafe")
    assert (shown(page), page.evaluate("scrollY")) == before and before[1] > 0
    page.go_forward()
    playwright.expect(page.locator("#d-ADR-2 .prose")).to_be_visible()


def test_an_open_row_and_a_search_have_addresses_and_records_link_to_each_other(open_report):
    page = open_report("#c-u69")
    playwright.expect(page.locator("#c-u69 dl")).to_be_in_viewport()
    page.focus("#c-u68 summary")
    page.keyboard.press("Enter")
    page.wait_for_url("**#c-u68")
    page.click("#c-u68 a[href='#d-ADR-2']")
    page.click("text=the first")
    page.wait_for_url("**#d-ADR-1")
    assert page.locator("#d-ADR-1 dt").all_inner_texts()[:2] == ["Amended by", "Rules"]
    page.click("#d-ADR-1 .permalink")
    playwright.expect(page.locator("#d-ADR-1 .permalink")).not_to_have_text("Copy link")
    page.fill("#search", "long/name.py")
    page.wait_for_url("**#find=*")
    assert shown(open_report("#" + page.url.partition("#")[2])) == ["c-c"]


def test_search_says_why_counts_rightly_and_clears(open_report):
    page = open_report()
    at_first = shown(page)
    page.keyboard.press("/")
    page.keyboard.type("SPREADSHEET")
    assert shown(page) == ["d-ADR-1"] and "A spreadsheet." in page.inner_text("#d-ADR-1 summary")
    assert page.inner_text("#decisions h2").split() == ["Decisions", "1", "of", "29"]
    marked = (
        "[...CSS.highlights.get('found')].map((r) => r.startContainer.data.slice(r.startOffset, r.endOffset))"
    )
    assert set(page.evaluate(marked)) == {"spreadsheet"}
    page.fill("#search", "declared")
    assert page.inner_text("#found") == "Nothing matches “declared”."
    page.click("#clear")
    assert shown(page) == at_first
    page.click("[data-filter=unenforced]")
    assert set(shown(page)) == {f"d-ADR-{number}" for number in range(2, 30)}


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_print_has_everything(open_report):
    page = open_report()
    text = subprocess.run(
        ["pdftotext", "-", "-"], input=page.pdf(), capture_output=True, check=True
    ).stdout.decode()
    expected = [f"Title {n}." for n in range(1, 30)] + [f"src/b.py:{n}:3" for n in range(1, 23)]
    expected += ["project ·", "rule 69.", "A spreadsheet.", "files are not printed"]
    assert [each for each in expected if each not in text] == []
    assert page.locator("details[open]").count() == 0


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (360, "dark")])
def test_it_fits_loads_nothing_and_axe_finds_nothing_serious(open_report, width, theme):
    page = open_report(width=width, color_scheme=theme)
    page.evaluate("for (const details of all('details')) details.open = true")
    assert page.title() == "project: Failed"
    assert_sound(page, width)


@pytest.mark.parametrize(("width", "theme"), [(1280, "dark"), (360, "light")])
def test_the_audits_page_is_as_sound(open_report, repo, width, theme):
    key = key_pair(repo, "ci")
    repo.commit()
    repo.validate("--key", key)
    page = open_report(width=width, command=("audit", "--key", key + ".pub"), color_scheme=theme)
    assert page.locator(".event").count() > 0
    assert_sound(page, width)


def assert_sound(page, width):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    found = [
        each for each in axe.run(page).response["violations"] if each["impact"] in ("serious", "critical")
    ]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
