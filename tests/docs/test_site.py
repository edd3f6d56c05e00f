"""The manual builds into a site that works from a folder, with no network."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


def build(folder, added_to_the_index=""):
    pytest.importorskip("zensical")
    shutil.copytree(ROOT / "docs", folder / "docs")
    shutil.copy(ROOT / "zensical.toml", folder)
    with (folder / "docs/index.md").open("a", encoding="utf-8") as index:
        index.write(added_to_the_index)
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    done = build(folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "site"


def pages_in(entry):
    if isinstance(entry, str):
        return [entry]
    children = entry.values() if isinstance(entry, dict) else entry
    return [page for child in children for page in pages_in(child)]


def test_the_navigation_lists_every_page():
    config = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))
    pages = {page.relative_to(ROOT / "docs").as_posix() for page in (ROOT / "docs").rglob("*.md")}
    assert set(pages_in(config["project"]["nav"])) == pages - {"example/README.md"}, "edit zensical.toml"


@pytest.mark.parametrize("target", ["gone.md", "tutorial.md#gone"])
def test_a_broken_link_fails_the_build(tmp_path, target):
    done = build(tmp_path, f"\n[a link]({target})\n")
    assert done.returncode != 0 and "does not exist" in done.stdout + done.stderr


def test_every_file_that_a_page_links_to_or_loads_is_in_the_site(site):
    """The strict build checks only links to pages, so it would miss a picture or a file outside docs/."""
    missing = []
    for page in site.rglob("*.html"):
        if page.name == "404.html":  # its paths start at a server's root
            continue
        html = page.read_text(encoding="utf-8")
        targets = re.findall(r'<(?:link|script|img)\b[^>]*? (?:href|src)="([^"]+)', html)
        targets += re.findall(r'<a\b[^>]*? href="(?!https://)([^"#]+)', html)
        for target in targets:
            path = (page.parent / target).resolve()
            if not (path.exists() and path.is_relative_to(site)):
                missing.append(f"{page.name}: {target}")
    assert missing == []


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_search_works_in_a_page_opened_as_a_file(site):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto((site / "guides/ci.html").as_uri())
        page.get_by_role("button", name="Search").click()
        page.get_by_role("combobox").press_sequentially("glossary", delay=100)
        playwright.expect(page.get_by_role("combobox")).to_have_value("glossary")
        page.locator("a[href*='concepts.html'][href$='#glossary']").first.click()
        page.wait_for_url(re.compile("concepts.html.*#glossary"))
    assert [url for url in requested if not url.startswith(("file:", "data:"))] == []


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_a_long_line_of_output_wraps(site):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        page.goto((site / "guides/review.html").as_uri())
        output = page.locator("pre > code", has_text="unrecorded loosening")
        assert output.evaluate("code => code.scrollWidth - code.clientWidth") == 0
