def test_size_limits_are_inclusive(repo):
    files = {"src/a": "1\n2\n", "src/b": "1\n2\n3", "src/c": "", "src/d": b"\0\n\n\n\n\n"}
    by_lines = repo.judge({"scope": "src", "check": {"type": "size", "max_lines": 2}}, files)
    assert (by_lines.places(), by_lines.result()["scope"]["files"]) == (["src/b"], 3)
    assert repo.judge({"scope": "src", "check": {"type": "size", "max_bytes": 4}}).places() == [
        "src/b",
        "src/d",
    ]


def test_a_file_too_large_to_search_still_has_a_size(repo, monkeypatch):
    monkeypatch.setattr("adr_ledger.repo.work_tree.MAX_FILE_BYTES", 500)
    files = {"src/a": "x", "src/film": b"\0" * 999, "src/log": "x" * 999}
    assert repo.judge({"scope": "src", "check": {"type": "size", "max_bytes": 9}}, files).places() == [
        "src/film",
        "src/log",
    ]
    by_lines = repo.judge({"scope": "src", "check": {"type": "size", "max_lines": 9}}).result()
    assert by_lines["verdict"] == "unevaluable"
    assert [entry["cause"] for entry in by_lines["scope"]["unread"]] == ["binary", "too large"]
