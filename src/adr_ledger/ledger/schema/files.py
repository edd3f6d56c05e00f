"""The schemas of decisions, the config file and trust files."""

import re
from typing import Any, get_args

from adr_ledger.formats.public_keys import openssh_line, parse_public_key
from adr_ledger.ledger.schema.base import Model, Validation, nested, optional, refuse, required
from adr_ledger.ledger.schema.fields import (
    COUNT,
    DATE,
    GLOB,
    MAX_WHOLE_NUMBER,
    NAME,
    PATH,
    PATHS,
    SWITCH,
    TEXT,
    any_case,
    any_of,
    as_list,
    keyword,
    many,
    mapping,
    whole_number,
)
from adr_ledger.model.globs import is_under
from adr_ledger.model.ledger import SpecProblem, Status
from adr_ledger.model.policy import NAME_FORMAT

# Over HTTP a user's name may be a token. Over SSH it is only a name, unless a password follows it.
# A password can hold a slash, so only a port's digits tell `host:22/a@b` from `user:pass/word@host`.
_CREDENTIAL = r"(?i)(https?|ftps?)://([^/]*@|.*\?)|://[^/@:]*:(?!\d+/).*@|^[^/@:]+:[^/@]*@"


def _options_with_reasons(value: Any) -> list[Any]:
    """Turn an item such as `- Redis: too costly`, which YAML reads as a mapping, back into a sentence."""
    alternatives = []
    for item in as_list(value):
        if isinstance(item, dict):
            item = "; ".join(f"{option}: {reason}" for option, reason in item.items())
        alternatives.append(item)
    return alternatives


_ALTERNATIVES = (
    many(TEXT).before(_options_with_reasons).shown_as(any_of(many(TEXT).json, {"type": ["object", "array"]}))
)


class DecisionModel(Model):
    """One architecture decision. Only the constraints of accepted decisions are enforced."""

    id = required(NAME, "A short name that is unique in the ledger.")
    title = required(TEXT, "The decision in one line.")
    status = required(keyword(*get_args(Status)), "Where the decision stands.")
    date = optional(DATE, None, "When it was decided.")
    context = optional(TEXT, None, "What led to the decision, in Markdown.")
    decision = optional(TEXT, None, "What was decided, in Markdown.")
    consequences = optional(TEXT, None, "What follows from it, in Markdown.")
    alternatives = optional(_ALTERNATIVES, [], "What else was considered.")
    deciders = optional(many(TEXT), [], "Who decided.")
    tags = optional(many(NAME), [], "Labels that its constraints inherit, for `--only`.")
    supersedes = optional(many(NAME), [], "Decisions that this one replaces once it is accepted.")
    amends = optional(many(NAME), [], "Decisions that this one changes and leaves in force.")
    review_by = optional(DATE, None, "When it is due for another look.")
    document = optional(PATH, None, "The Markdown, reStructuredText or AsciiDoc file with its prose.")
    scope = optional(PATHS, None, "The files that the decision governs.")

    may_be_blank = (
        *("date", "context", "decision", "consequences", "alternatives", "deciders"),
        *("tags", "supersedes", "amends", "review_by", "document", "scope"),
    )
    refused_keys = {
        "superseded_by": "write `supersedes` in the newer decision; this one then needs no edit",
        "constraints": "constraints have files of their own, each naming its `decision`",
    }


DECISION = nested(DecisionModel)


class GrantModel(Model):
    """What a coding agent may edit. `deny` wins over `ask`, and `ask` over `edit`. Other paths are denied."""

    may_be_blank = ("edit", "ask", "deny")

    edit = optional(many(GLOB), [], "Paths that it may edit.")
    ask = optional(many(GLOB), [], "Paths that it may edit only if a person agrees.")
    deny = optional(many(GLOB), [], "Paths that it may never edit.")


class SourceModel(Model):
    """A policy to extend. `adr update` copies it into the project."""

    refused_keys = dict.fromkeys(
        ("url", "repo"), "the repository's address goes under `git`"
    ) | dict.fromkeys(("ref", "tag", "branch", "version"), "a tag, a branch or a commit goes under `rev`")

    name = required(NAME, "The prefix for its ids, made of lower-case letters, digits, `-` and `_`.")
    git = optional(TEXT, None, "The address of its repository, with no credential.")
    rev = optional(NAME, None, "The tag, branch or commit to take from `git`.")
    path = optional(
        TEXT, None, "The policy's folder, in the `git` repository or else from the project's root."
    )

    @classmethod
    def prepare(cls, value: Any) -> Any:
        """Refuse a credential under any key, before another mistake's message can repeat it."""
        texts = value.values() if isinstance(value, dict) else [value]
        if any(re.search(_CREDENTIAL, str(text)) for text in texts):
            advice = "take out the user, password or token, and let git's credential helper give it"
            raise ValueError(f"the config is committed, so {advice}")
        return value

    def validate(self, validation: Validation) -> None:
        problems: list[SpecProblem] = []
        if not re.fullmatch(NAME_FORMAT, self.name):
            problems.append((("name",), "expected lower-case letters, digits, `-` and `_`"))
        if not (self.git or self.path) or bool(self.git) != bool(self.rev):
            problems.append(((), "expected `git` with `rev`, or `path`"))
        refuse(problems)


def _each_policy_once(sources: list[SourceModel]) -> list[SourceModel]:
    names = [source.name for source in sources]
    refuse(
        ((index, "name"), f"`{name}` is doubled; a project has one version of a policy")
        for index, name in enumerate(names)
        if name in names[:index]
    )
    return sources


class ConfigModel(Model):
    """A project's optional settings, in `.adr/config.yaml`."""

    may_be_blank = ("project", "extends")

    project = optional(NAME, None, "The project's name in witnesses. It defaults to the root folder's name.")
    decisions = optional(many(PATH, may_be_empty=False), ["decisions"], "The folders of the decisions.")
    constraints = optional(many(PATH, may_be_empty=False), ["constraints"], "The folders of the constraints.")
    max_waiver_days = optional(COUNT, 365, "A new waiver that lasts longer than this needs a decision.")
    keep_witnesses = optional(
        whole_number(1, MAX_WHOLE_NUMBER),
        None,
        "How many local witnesses to keep. Without it, none is removed.",
    )
    scopes = optional(mapping(NAME, PATHS), {}, "Named sets of paths, for use as `scope: {named: NAME}`.")
    extends = optional(
        many(nested(SourceModel)).after(_each_policy_once), [], "The policies whose rules hold here too."
    )
    other_ledgers = optional(
        many(GLOB), [], "Subfolders with ledgers of their own, which reports need not point out."
    )
    agents = optional(mapping(NAME, nested(GrantModel)), None, "What each coding agent may edit, by name.")

    def validate(self, validation: Validation) -> None:
        folders = [(key, folder) for key in ("decisions", "constraints") for folder in getattr(self, key)]
        problems = []
        for index, (key, folder) in enumerate(folders):
            others = folders[:index] + folders[index + 1 :]
            if not folder or any(is_under(folder, other) for _, other in others):
                message = "each folder of the ledger is below the root and outside the others"
                problems.append(((key,), message))
        refuse(problems)


_PUBLIC_KEY = TEXT.after(lambda text: openssh_line(parse_public_key(text)))


class TrustedKeyModel(Model):
    """One public key, and what it is trusted for."""

    name = required(NAME, "Whose key it is.")
    key = required(_PUBLIC_KEY, "An Ed25519 or ECDSA P-256 public key, as an OpenSSH line or PEM.")
    roles = required(
        many(any_case(NAME), may_be_empty=False),
        "`witness` signs runs, `approver` signs loosenings, and any other role signs reviews.",
    )
    project = optional(NAME, None, "The one project that it may sign for.")
    valid_from = optional(DATE, None, "The first day on which it may sign (UTC).")
    valid_until = optional(DATE, None, "The last day on which it may sign (UTC).")
    revoked = optional(SWITCH, False, "Reject everything that this key signed, whatever its date.")

    def validate(self, validation: Validation) -> None:
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            refuse([(("valid_until",), "is before `valid_from`")])


class TrustModel(Model):
    """The public keys that are trusted, as in `.adr/trust.yaml`."""

    may_be_blank = ("keys",)

    keys = optional(many(nested(TrustedKeyModel)), [], "One entry for each public key.")
