"""The same rules for each peer, and the proof that its findings are ours."""

import json
import re
from collections import defaultdict

from fetching import BENCH, PEER_BIN
from timing import output_of


class Peers:
    def __init__(self, project):
        self.project = project
        self.folder = BENCH / "rules" / project.name
        self.folder.mkdir(parents=True, exist_ok=True)

    def _saved(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def ripgrep(self, patterns, *options):
        saved = self._saved(f"{len(patterns)}-patterns", "".join(f"{each}\n" for each in patterns))
        globs = [f"--glob={glob}" for glob in self.project.globs]
        common = ["--no-config", "--no-unicode", "--line-number"]
        return self.project.step("rg", *common, *options, *globs, "--file", saved, ".")

    def _scan(self, name, rules, paths=(".",)):
        """Return the step in which ast-grep runs these rules, which are given by their ids."""
        language = self.project.language
        documents = [
            json.dumps({"id": f"{rule_id}.{grammar}", "language": grammar, "rule": rule})
            for rule_id, rule in rules.items()
            for grammar in ([language, "tsx"] if language == "typescript" else [language])
        ]
        saved = self._saved(name, "\n---\n".join(documents))
        return self.project.step(PEER_BIN / "ast-grep", "scan", "--rule", saved, "--json=stream", *paths)

    def ast_grep(self):
        patterns = self.project.code
        if context := self.project.rules.get("context"):
            patterns = [
                {"context": context["before"] + each + context["after"], "selector": context["selector"]}
                for each in patterns
            ]
        return self._scan("ast-grep.yml", {f"code-{n}": {"pattern": p} for n, p in enumerate(patterns)})

    def one_parse(self):
        """Return the step in which ast-grep parses every file, for one rule that finds nothing."""
        kind = "simple_identifier" if self.project.language == "kotlin" else "identifier"
        return self._scan("parse.yml", {"parse": {"kind": kind, "regex": r"^\d{9}$"}})

    def import_linter(self, *, cached):
        layers = "".join(f"    {layer}\n" for layer in self.project.layers)
        config = self._saved(
            "importlinter.ini",
            f"[importlinter]\nroot_package = {self.project.parent}\n"
            f"[importlinter:contract:1]\nname = layers\ntype = layers\nlayers =\n{layers}",
        )
        cache = ["--cache-dir", self.folder / "cache"] if cached else ["--no-cache"]
        return self.project.step(PEER_BIN / "lint-imports", "--config", config, *cache)

    def native_stack(self, *, cached):
        steps = [self.ripgrep(self.project.text), self.ast_grep()]
        return [*steps, self.import_linter(cached=cached)] if self.project.language == "python" else steps

    def semgrep(self):
        project = self.project
        rules = [{"id": f"text-{n}", "pattern-regex": each} for n, each in enumerate(project.text)]
        rules += [
            {"id": f"code-{n}", "pattern": re.sub(r"\$\$\$\w*", "...", each)}
            for n, each in enumerate(project.code)
        ]
        common = {"languages": [project.language], "severity": "ERROR", "message": "m"}
        config = self._saved("semgrep.json", json.dumps({"rules": [rule | common for rule in rules]}))
        project.write(".semgrepignore", "")  # or it passes over folders called `test`
        options = ["--metrics=off", "--disable-version-check", "--quiet", "--json", "--no-rewrite-rule-ids"]
        output = ["--output", self.folder / "semgrep-findings.json"]
        return project.step(PEER_BIN / "semgrep", "scan", "--config", config, *options, *output, ".")

    def semgrep_differences(self, ours):
        """Count the lines that only we find, and those that only semgrep does, whose patterns cross lines."""
        results = json.loads((self.folder / "semgrep-findings.json").read_text())["results"]
        # A match of `^\s*` starts at the blank lines above, so it is known by its last line.
        theirs = {
            (r["check_id"], r["path"], r["end" if "text" in r["check_id"] else "start"]["line"])
            for r in results
        }
        mine = {(rule, *place) for rule, places in ours.items() if rule != "layers-0" for place in places}
        return len(mine - theirs), len(theirs - mine)

    def _their_lines(self):
        theirs = defaultdict(set)
        for number, pattern in enumerate(self.project.text):
            # With Unicode off ripgrep counts bytes where we count characters.
            step = self.ripgrep([pattern], *["--unicode"] * bool(re.search(r"\.\{\d", pattern)))
            found = re.findall(r"(?m)^\./([^:\n]+):(\d+):", output_of(step))
            theirs[f"text-{number}"] = {(path, int(line)) for path, line in found}
        for match in map(json.loads, output_of(self.ast_grep()).split("\n")[:-1]):
            rule = match["ruleId"].partition(".")[0]
            theirs[rule].add((match["file"], match["range"]["start"]["line"] + 1))
        return theirs

    def _as_spelled(self, rule, paths):
        """Return the lines on which we find a code rule's pattern when it stands for one spelling only."""
        pattern = {"context": self.project.code[int(rule.removeprefix("code-"))], "strictness": "cst"}
        check = {"type": "code", "language": self.project.language, "forbid": {"pattern": pattern}}
        step = self.project.adr("try", json.dumps(check), *paths, "--format", "json", "--all")
        return set().union(*lines_found(step).values())

    def _in_macros(self, paths):
        """Return the lines of Rust that hold a macro's arguments, which ast-grep takes for mere tokens."""
        step = self._scan("macros.yml", {"macros": {"kind": "token_tree"}}, paths)
        return {
            (match["file"], line + 1)
            for match in map(json.loads, output_of(step).split("\n")[:-1])
            for line in range(match["range"]["start"]["line"], match["range"]["end"]["line"] + 1)
        }

    def prove_agreement(self):
        """Stop unless our findings are the native stack's. Return them, and how many only we have.

        A code rule may find more only through another spelling, such as an alias or a full name, or inside
        a Rust macro.
        """
        name = self.project.name
        ours = lines_found(self.project.adr("validate", "--fresh", "--format", "json"))
        theirs, respelled = self._their_lines(), 0
        for rule in sorted(ours.keys() - {"layers-0"}):
            unexplained = ours[rule] - theirs[rule]
            if unexplained and rule.startswith("code"):
                respelled += len(unexplained)
                unexplained &= self._as_spelled(rule, {path for path, _ in unexplained})
                if unexplained and self.project.language == "rust":
                    unexplained -= self._in_macros({path for path, _ in unexplained})
            if missed := theirs[rule] - ours[rule]:
                raise SystemExit(f"{name}: {rule} misses {sorted(missed)[:5]}")
            if unexplained:
                raise SystemExit(f"{name}: {rule} also finds {sorted(unexplained)[:5]}")
        if "layers-0" in ours:
            is_broken = "1 broken" in output_of(self.import_linter(cached=False))
            if is_broken != bool(ours["layers-0"]):
                raise SystemExit(f"{name}: import-linter's verdict differs")
        return ours, respelled


def lines_found(step):
    results = json.loads(output_of(step))["results"]
    return {r["constraint"]: {(f["path"], f["line"]) for f in r["findings"]} for r in results}
