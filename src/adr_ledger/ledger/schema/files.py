"""The schemas of decisions, the config file and trust files."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from adr_ledger.formats.public_keys import openssh_line, parse_public_key
from adr_ledger.ledger.schema.fields import (
    Count,
    Date,
    GlobText,
    Keyword,
    Many,
    Model,
    NameText,
    OrGlobs,
    PathsModel,
    PathText,
    Text,
    as_list,
    refuse,
)
from adr_ledger.model.globs import is_under
from adr_ledger.model.ledger import SpecProblem, Status
from adr_ledger.model.policy import NAME_FORMAT

# Over HTTP a user's name may be a token. Over SSH it is only a name, unless a password follows it.
# A password can hold a slash, so only a port's digits tell `host:22/a@b` from `user:pass/word@host`.
_CREDENTIAL = r"(?i)(https?|ftps?)://([^/]*@|.*\?)|://[^/@:]*:(?!\d+/).*@|^[^/@:]+:[^/@]*@"


class DecisionModel(Model):
    """One architecture decision. Only the constraints of accepted decisions are enforced."""

    id: NameText = Field(description="A short name that is unique in the ledger.")
    title: Text = Field(description="The decision in one line.")
    status: Keyword[Status] = Field(description="Where the decision stands.")
    date: Date | None = Field(None, description="When it was decided.")
    context: Text | None = Field(None, description="What led to the decision, in Markdown.")
    decision: Text | None = Field(None, description="What was decided, in Markdown.")
    consequences: Text | None = Field(None, description="What follows from it, in Markdown.")
    alternatives: Many[Text] = Field([], description="What else was considered.")
    deciders: Many[Text] = Field([], description="Who decided.")
    tags: Many[NameText] = Field([], description="Labels that its constraints inherit, for `--only`.")
    supersedes: Many[NameText] = Field(
        [], description="Decisions that this one replaces once it is accepted."
    )
    amends: Many[NameText] = Field([], description="Decisions that this one changes and leaves in force.")
    review_by: Date | None = Field(None, description="When it is due for another look.")
    document: PathText | None = Field(
        None, description="The Markdown, reStructuredText or AsciiDoc file with its prose."
    )
    scope: Annotated[PathsModel, OrGlobs()] | None = Field(
        None, description="The files that the decision governs."
    )

    may_be_blank = (
        *("date", "context", "decision", "consequences", "alternatives", "deciders"),
        *("tags", "supersedes", "amends", "review_by", "document", "scope"),
    )
    refused_keys = {
        "superseded_by": "write `supersedes` in the newer decision; this one then needs no edit",
        "constraints": "constraints have files of their own, each naming its `decision`",
    }

    @field_validator("alternatives", mode="before")
    @classmethod
    def _option_with_reason(cls, value: Any) -> Any:
        """Turn an item such as `- Redis: too costly`, which YAML reads as a mapping, back into a sentence."""
        alternatives = []
        for item in as_list(value):
            if isinstance(item, dict):
                item = "; ".join(f"{option}: {reason}" for option, reason in item.items())
            alternatives.append(item)
        return alternatives


class GrantModel(Model):
    """What a coding agent may edit. `deny` wins over `ask`, and `ask` over `edit`. Other paths are denied."""

    may_be_blank = ("edit", "ask", "deny")

    edit: Many[GlobText] = Field([], description="Paths that it may edit.")
    ask: Many[GlobText] = Field([], description="Paths that it may edit only if a person agrees.")
    deny: Many[GlobText] = Field([], description="Paths that it may never edit.")


class SourceModel(Model):
    """A policy to extend. `adr update` copies it into the project."""

    refused_keys = dict.fromkeys(
        ("url", "repo"), "the repository's address goes under `git`"
    ) | dict.fromkeys(("ref", "tag", "branch", "version"), "a tag, a branch or a commit goes under `rev`")

    name: NameText = Field(
        description="The prefix for its ids, made of lower-case letters, digits, `-` and `_`."
    )
    git: Text | None = Field(None, description="The address of its repository, with no credential.")
    rev: NameText | None = Field(None, description="The tag, branch or commit to take from `git`.")
    path: Text | None = Field(
        None, description="The policy's folder, in the `git` repository or else from the project's root."
    )

    @model_validator(mode="before")
    @classmethod
    def _holds_no_credential(cls, value: Any) -> Any:
        """Refuse a credential under any key, before another mistake's message can repeat it."""
        texts = value.values() if isinstance(value, dict) else [value]
        if any(re.search(_CREDENTIAL, str(text)) for text in texts):
            advice = "take out the user, password or token, and let git's credential helper give it"
            raise ValueError(f"the config is committed, so {advice}")
        return value

    @model_validator(mode="after")
    def _names_one_source(self) -> Self:
        problems: list[SpecProblem] = []
        if not re.fullmatch(NAME_FORMAT, self.name):
            problems.append((("name",), "expected lower-case letters, digits, `-` and `_`"))
        if not (self.git or self.path) or bool(self.git) != bool(self.rev):
            problems.append(((), "expected `git` with `rev`, or `path`"))
        refuse(problems)
        return self


class ConfigModel(Model):
    """A project's optional settings, in `.adr/config.yaml`."""

    may_be_blank = ("project", "extends")

    project: NameText | None = Field(
        None, description="The project's name in witnesses. It defaults to the root folder's name."
    )
    decisions: Many[PathText] = Field(
        ["decisions"], min_length=1, description="The folders of the decisions."
    )
    constraints: Many[PathText] = Field(
        ["constraints"], min_length=1, description="The folders of the constraints."
    )
    max_waiver_days: Count = Field(
        365, description="A new waiver that lasts longer than this needs a decision."
    )
    keep_witnesses: Annotated[Count, Field(ge=1)] | None = Field(
        None,
        description="How many local witnesses to keep. Without it, none is removed.",
    )
    scopes: dict[NameText, Annotated[PathsModel, OrGlobs()]] = Field(
        {}, description="Named sets of paths, for use as `scope: {named: NAME}`."
    )
    extends: Many[SourceModel] = Field([], description="The policies whose rules hold here too.")
    other_ledgers: Many[GlobText] = Field(
        [], description="Subfolders with ledgers of their own, which reports need not point out."
    )
    agents: dict[NameText, GrantModel] | None = Field(
        None, description="What each coding agent may edit, by name."
    )

    @field_validator("extends")
    @classmethod
    def _each_policy_once(cls, sources: list[SourceModel]) -> list[SourceModel]:
        names = [source.name for source in sources]
        refuse(
            ((index, "name"), f"`{name}` is doubled; a project has one version of a policy")
            for index, name in enumerate(names)
            if name in names[:index]
        )
        return sources

    @model_validator(mode="after")
    def _folders_are_apart(self) -> Self:
        folders = [(key, folder) for key in ("decisions", "constraints") for folder in getattr(self, key)]
        problems = []
        for index, (key, folder) in enumerate(folders):
            others = folders[:index] + folders[index + 1 :]
            if not folder or any(is_under(folder, other) for _, other in others):
                message = "each folder of the ledger is below the root and outside the others"
                problems.append(((key,), message))
        refuse(problems)
        return self


PublicKey = Annotated[Text, AfterValidator(lambda text: openssh_line(parse_public_key(text)))]


class TrustedKeyModel(Model):
    """One public key, and what it is trusted for."""

    name: NameText = Field(description="Whose key it is.")
    key: PublicKey = Field(description="An Ed25519 or ECDSA P-256 public key, as an OpenSSH line or PEM.")
    roles: Many[Keyword[NameText]] = Field(
        min_length=1,
        description="`witness` signs runs, `approver` signs loosenings, and any other role signs reviews.",
    )
    project: NameText | None = Field(None, description="The one project that it may sign for.")
    valid_from: Date | None = Field(None, description="The first day on which it may sign (UTC).")
    valid_until: Date | None = Field(None, description="The last day on which it may sign (UTC).")
    revoked: bool = Field(False, description="Reject everything that this key signed, whatever its date.")

    @model_validator(mode="after")
    def _is_ever_valid(self) -> Self:
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            refuse([(("valid_until",), "is before `valid_from`")])
        return self


class TrustModel(Model):
    """The public keys that are trusted, as in `.adr/trust.yaml`."""

    may_be_blank = ("keys",)

    keys: Many[TrustedKeyModel] = Field([], description="One entry for each public key.")
