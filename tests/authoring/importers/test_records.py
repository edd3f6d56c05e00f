import re
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adr_ledger.authoring.importers.fields import dates_in, status_in
from adr_ledger.authoring.importers.records import read_record, title_in
from adr_ledger.authoring.survey import passed_over_by_name

LAYOUTS = {
    "nygard.md": "# 7. Use queues\n\nDate: 2021-03-04\n\n## Status\n\nRejected\n\n## Context\n",
    "bullets.md": "# Use queues\n\n* Status: rejected <!-- optional -->\n* Date: 2021-03-04\n",
    "front.md": "---\nstatus: 'rejected'\ndate: 2021-03-04T10:00:00Z\n---\n# Use queues\n",
    "front-title.md": "---\ntitle: 'ADR007: Use queues'\nstatus: rejected\ndate: 2021-03-04\n---\n## Why",
    "not-yaml.md": "---\ntitle: ADR 7: Use queues\nstatus: rejected\ndate: 2021-03-04\n---\n",
    "toml.md": '+++\ntitle = "Use queues"\nstatus = "rejected"\ndate = 2021-03-04\n+++\n',
    "column.md": "# Use queues\n\n| | |\n|-|-|\n| **Status** | ❌ Rejected |\n| Date | 4 March 2021 |\n",
    "row.md": "# Use queues\n\n| Date | Who | Status |\n|-|-|-|\n| 2021/03/04 | us | Rejected |\n",
    "html.md": "# Use queues\n<table>\n<tr><td>Status</td><td>Rejected</td></tr>\n"
    "<tr><td>Date</td><td>March 4th, 2021</td></tr>\n</table>\n",
    "one-line.md": "# ADR-7 · Use queues\n\n**Date** : 04.03.2021 · **Statut** : Rejetée\n",
    "headings.md": "Use queues\n===\n\n##Status: rejected\n\n## Date\n\n2021-03-04\n",
    "bold.md": "# Use queues\n\n**Status**\n\nRejected (2021-03-04)\n",
    "rule.md": "# Use queues\nStatus: rejected\nDate: 2021-03-04\n---\n",
    "japanese.md": "# ADR-0007：Use queues\n\n## ステータス\n\n却下\n\n## 日付\n\n2021年3月4日\n",
    "spanish.md": "# 0007 - Use queues\n\n## Estado\n\nRechazada el 4 de marzo de 2021\n",
    "sections.rst": ".. _a:\n\n7. Use queues\n#############\n\nStatus\n******\n\n**Rejected** *2021-03-04*\n",
    "fields.rst": "==========\nUse queues\n==========\n\n:Status: Rejected\n:Date: 2021-03-04\n",
    "list.rst": "Use queues\n===\n\n.. list-table::\n\n  * - Status\n    - Rejected\n"
    "  * - Date\n    - 2021-03-04\n",
    "attributes.adoc": "= 7. Use queues\n:status: rejected\n:revdate: 2021-03-04\n",
    "table.adoc": "= Use queues\n\n|===\n|Status\n|Rejected\n\n|Date |2021-03-04\n|===\n",
    "sections.adoc": "= Use queues\n\nDate:: 2021-03-04\n\n== Status\n\n// Accepted\nRejected\n",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_reads_alike(name):
    record = read_record(f"adr/0007-{name}", LAYOUTS[name])
    assert (record.title, record.status, record.date) == ("Use queues", "rejected", "2021-03-04")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# A\n\n```\nStatus: rejected\nDate: 2020-01-01\n## Status\nRejected\n```\n"),
        ("a.md", "# A\n<!--\nStatus: rejected\n## Status\nRejected\n-->\n"),
        ("a.md", "---\n# status: rejected\ndate:\n---\n# A\n"),
        ("a.md", "# A\n## Options\n### Redis\nStatus: rejected\n#### Status\nRejected 2020-01-01\n"),
        ("a.rst", "A\n===\n\nLike so::\n\n  Status: rejected\n\n.. code:: yaml\n\n  date: 2020-01-01\n"),
        ("a.adoc", "= A\n\n----\nStatus: rejected\n----\n////\nDate: 2020-01-01\n////\n"),
    ],
)
def test_examples_comments_and_options_say_nothing_of_the_record(name, text):
    record = read_record(name, text)
    assert (record.title, record.status, record.status_text, record.date) == ("A", None, "", None)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Accepted (by vote) & implemented", "accepted"),
        ("Superceded by ADR 4", "superseded"),
        ("Accepted\nSuperseded by [4](0004-a.md)", "superseded"),
        ("Accepted, superseded by ADR-4", "superseded"),
        ("Supersedes [Rejected mail](0004-a.md)\nProposed", "proposed"),
        ("Proposed 2020-01-01\nAccepted 2020-02-01", "accepted"),
        ("Proposed → Rejected", "rejected"),
        ("Proposed\nImplemented", "proposed"),
        ("Accepted\nRejected ideas are listed below.", "accepted"),
        ("- [ ] Accepted\n- [x] Rejected", "rejected"),
        ("Partially superseded", "accepted"),
        ("Accepted\nSuperseded by: none", "accepted"),
        ("Ersetzt durch ADR 4", "superseded"),
        ("Déprécié", "deprecated"),
        ("Aceita", "accepted"),
        ("已接受", "accepted"),
        ("不採用", "rejected"),
        ("未承認", None),
        ("Not yet accepted", None),
        ("proposed | accepted | rejected", None),
        ("on hold", None),
    ],
)
def test_statuses(text, status):
    assert status_in(text.split("\n"))[0] == status


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("10 Enable routing", "Enable routing"),
        ("10 ways to route", "10 ways to route"),
        ("[ADR-010] Routing", "Routing"),
        ("Shop - SH-ADR-0010 - Routing", "Routing"),
        ("10. [T-29] Routing", "[T-29] Routing"),
        ("2FA for all", "2FA for all"),
        ("ADR tools", "ADR tools"),
        ("**Keep** `__init__` files", "Keep `__init__` files"),
    ],
)
def test_titles_lose_their_number_only(text, title):
    assert title_in(text, 10) == title


def test_a_date_is_never_invented():
    def date_of(text, name="0001-a.md"):
        return read_record(name, f"# A\nDate: {text}\n").date

    assert [date_of(text) for text in ("03/04/2021", "March 2021", "2021-02-30", "YYYY-MM-DD")] == [None] * 4
    assert date_of("2022-21-11") == date_of("11/21/2022") == date_of("21/11/2022") == "2022-11-21"
    assert date_of("03/04/2021", "20210403-a.md") == date_of("", "2021-04-03-a.md") == "2021-04-03"
    assert read_record("1.md", "# A\nStatus: superseded on 2020-01-01 by [x](2021-01-01-x.md)").date is None


@given(
    st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.sampled_from(["%F", "%d %B %Y", "%b %d, %Y", "%d.%m.%Y"])
)
def test_a_clear_date_has_one_reading(day, form):
    assert dates_in(day.strftime(form)) == {day.isoformat()}


@given(
    st.lists(st.sampled_from(re.findall(r"\w+|\W", "".join(LAYOUTS.values())))),
    st.sampled_from(list(LAYOUTS)),
)
def test_any_text_gives_a_title_and_at_most_a_real_date(pieces, name):
    record = read_record(name, "".join(pieces))
    assert record.title.strip()
    with suppress(TypeError):
        assert date.fromisoformat(record.date)


def test_a_record_may_be_about_templates():
    names = ["adr-template.md", "0000-template.md", "YYYY-MM-DD-template.md", "README.md", "_index.md"]
    assert all(map(passed_over_by_name, names))
    assert not any(
        map(passed_over_by_name, ["0004-mail-templates.md", "0002-index.x/a.md", "0003-a/README.md"])
    )


@pytest.mark.parametrize(
    "text",
    [
        "# 7. Use queues\n\n```\nAuthor: us\nDate: 2021-03-04\nStatus: Rejected\n```\n",
        "# ADR 0007\n\n## Use queues\n\nDate: 2021-03-04\n\n### Status\nRejected\n",
        "# Architecture Decision Record\n## Use queues\n2021-03-04\n## Status\nRejected\n",
        '<h1 align="center">Use queues</h1>\n\n**Date:** 2021-03-04<br>**Status:** Rejected\n',
        "# ~~7. Use queues~~\n\nDate: 2021-03-04 Status: Rejected\n",
        "# Use queues\n\nStatus - Rejected\n\n**Date** 4 March 2021\n",
        "# Use queues\n\n**Rejected** 2021-03-04\n",
        "# Use queues\n\n> **Rejected.** Too slow.\n\nДата: 4 марта 2021\n",
        "# Use queues - REJECTED\n\nDate proposed: 2021-03-04\n",
        "---\nadr:\n  status: Отклонён\n  decisionDate: 2021-03-04\n---\n# Use queues\n",
        "# Use queues\n## Status\n⬜ Superseded\n☑ Rejected 2021-03-04\n",
    ],
)
def test_layouts_that_no_template_has(text):
    record = read_record("adr/0007-a.md", text)
    assert (record.title, record.status, record.date) == ("Use queues", "rejected", "2021-03-04")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("```\nStatus: rejected\nDate: 2020-01-01\n```\n## Status\nAccepted", "accepted"),
        ("Write it so:\n```\nStatus: rejected\nDate: 2020-01-01\n```\n", None),
        ("Rejected:\n- Redis\n", None),
        ("Rejected mail is kept.\n", None),
        ("State is kept in Redis.\n", None),
        ("Superseded by: N/A\n", None),
        ("Since 2020-01-01\n", None),
    ],
)
def test_prose_and_examples_below_the_title_are_not_values(text, status):
    record = read_record("0007-a.md", f"# A\n\n{text}")
    assert (record.status, record.date) == (status, None)


@pytest.mark.parametrize(("usual", "saved"), [("\n", "\r"), (" ", "\xa0"), ("é", "e\u0301")])
@pytest.mark.parametrize(
    "text", ["# 7. Café\nStatus: rejected\n", "---\ntitle: '7. Café'\nstatus: rejected\n---\n"]
)
def test_a_record_reads_alike_however_it_was_saved(text, usual, saved):
    record = read_record("0007-a.md", text.replace(usual, saved))
    assert (record.title, record.status) == ("Café", "rejected")
