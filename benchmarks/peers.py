"""The same rules for each peer, and the proof that its findings are ours."""

import json
import re
from collections import defaultdict

from fetching import BENCH, PEER_BIN
from timing import output_of


class Peers:
    def __init__(self, project):
        self.project = project
        self.folder = folder = BENCH / "rules" / project.name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "patterns").write_text("".join(f"{pattern}\n" for pattern in project.text))
        code = [
            {"id": f"code-{n}", "language": "python", "rule": {"pattern": p}}
            for n, p in enumerate(project.code)
        ]
        (folder / "ast-grep.yml").write_text("\n---\n".join(map(json.dumps, code)))
        semgrep = [(f"text-{n}", "pattern-regex", p) for n, p in enumerate(project.text)]
        semgrep += [
            (f"code-{n}", "pattern", re.sub(r"\$\$\$\w*", "...", p)) for n, p in enumerate(project.code)
        ]
        common = {"languages": ["python"], "severity": "ERROR", "message": "m"}
        (folder / "semgrep.json").write_text(
            json.dumps({"rules": [{"id": i, k: p} | common for i, k, p in semgrep]})
        )
        project.write(".semgrepignore", "")  # or it passes over folders called `test`
        layers = "".join(f"    {layer}\n" for layer in project.layers)
        (folder / "importlinter.ini").write_text(
            f"[importlinter]\nroot_package = {project.layers[0].split('.')[0]}\n"
            f"[importlinter:contract:1]\nname = layers\ntype = layers\nlayers =\n{layers}"
        )

    def ripgrep(self, *patterns):
        options = ["--no-config", "--no-unicode", "--line-number", "--glob", "*.py"]
        return self.project.step("rg", *options, *(patterns or ("--file", self.folder / "patterns")), ".")

    def ast_grep(self):
        return self.project.step(
            PEER_BIN / "ast-grep", "scan", "--rule", self.folder / "ast-grep.yml", "--json=stream", "."
        )

    def import_linter(self, *, cached):
        cache = ["--cache-dir", self.folder / "cache"] if cached else ["--no-cache"]
        return self.project.step(
            PEER_BIN / "lint-imports", "--config", self.folder / "importlinter.ini", *cache
        )

    def native_stack(self, *, cached):
        return [self.ripgrep(), self.ast_grep(), self.import_linter(cached=cached)]

    def semgrep(self):
        options = ["--metrics=off", "--disable-version-check", "--quiet", "--json", "--no-rewrite-rule-ids"]
        output = ["--output", self.folder / "semgrep-findings.json"]
        return self.project.step(
            PEER_BIN / "semgrep", "scan", "--config", self.folder / "semgrep.json", *options, *output, "."
        )

    def prove_agreement(self):
        """Return our findings, and those that only we have. Stop unless we have all the native stack's.

        Only a code rule may find more, since it follows imports and aliases and ast-grep does not.
        """
        ours = lines_found(json.loads(output_of(self.project.adr("validate", "--fresh", "--format", "json"))))
        theirs = defaultdict(set)
        for number, pattern in enumerate(self.project.text):
            # With Unicode off ripgrep counts bytes where we count characters.
            step = self.ripgrep(*["--unicode"] * bool(re.search(r"\.\{\d", pattern)), "--regexp", pattern)
            found = re.findall(r"(?m)^\./([^:\n]+):(\d+):", output_of(step))
            theirs[f"text-{number}"] = {(path, int(line)) for path, line in found}
        for match in map(json.loads, output_of(self.ast_grep()).split("\n")[:-1]):
            theirs[match["ruleId"]].add((match["file"], match["range"]["start"]["line"] + 1))
        only_ours = []
        for rule in sorted(ours.keys() - {"layers"}):
            only_ours += [(rule, *place) for place in sorted(ours[rule] - theirs[rule])]
            if theirs[rule] - ours[rule] or (rule.startswith("text") and ours[rule] != theirs[rule]):
                raise SystemExit(
                    f"{self.project.name}: {rule} differs at {sorted(ours[rule] ^ theirs[rule])[:5]}"
                )
        if bool(ours["layers"]) != ("1 broken" in output_of(self.import_linter(cached=False))):
            raise SystemExit(f"{self.project.name}: import-linter's verdict differs")
        return ours, only_ours

    def semgrep_differences(self, ours):
        """It resolves import aliases and lets a pattern cross lines, so a few differences are expected."""
        results = json.loads((self.folder / "semgrep-findings.json").read_text())["results"]
        # A match of `^\\s*` starts at the blank lines above, so it is known by its last line.
        theirs = {
            (r["check_id"], r["path"], r["end" if "text" in r["check_id"] else "start"]["line"])
            for r in results
        }
        mine = {(rule, *place) for rule, places in ours.items() if rule != "layers" for place in places}
        return len(mine - theirs), len(theirs - mine)


def lines_found(report):
    return {r["constraint"]: {(f["path"], f["line"]) for f in r["findings"]} for r in report["results"]}
