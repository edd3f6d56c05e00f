"""A commit's files are the same whether they are listed or reached through the changes of other commits."""

import random
import subprocess

import pytest

from adr_ledger.repo.git_log import MainLine
from adr_ledger.repo.git_tree import revision_tree


def contents(tree):
    return {path: (tree.cache_key(path), tree.link_target(path)) for path in tree.paths}


@pytest.mark.parametrize("folder", ["", "inner"])
def test_stepping_between_commits_gives_their_files(tmp_path, monkeypatch, folder):
    monkeypatch.setattr("adr_ledger.repo.git_log._COMMITS_COMPARED_AT_ONCE", 7)
    chance = random.Random(0)
    names = ["a", ":b", "inner/a", "inner/a/b", "inner/c d", "inner/é"]
    stream = ""
    for _ in range(40):
        stream += "commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\n"
        for name in chance.sample(names, chance.randrange(3)):
            mode = chance.choice(["100644", "100644", "100755", "120000", None])
            stream += f"M {mode} inline {name}\ndata 1\n{chance.choice('xyz')}\n" if mode else f"D {name}\n"
    root = tmp_path / "repository"
    (root / "inner").mkdir(parents=True)
    subprocess.run(["git", "init", "-qb", "main"], cwd=root, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, check=True, input=stream.encode())

    line = MainLine(str(root / folder))
    earlier = line.tree(0)
    for index in [*range(40), *chance.choices(range(40), k=20)]:
        tree = line.tree(index)
        old, new = contents(earlier), contents(tree)
        assert new == contents(revision_tree(str(root / folder), line.commits[index].id))
        differing = {path for path in old | new if old.get(path) != new.get(path)}
        if all(path in old and path in new and old[path][0] and new[path][0] for path in differing):
            assert differing <= set(tree.edits_since(earlier))
        else:
            assert tree.edits_since(earlier) is None
        earlier = tree
