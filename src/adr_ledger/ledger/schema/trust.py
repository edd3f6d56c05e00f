"""The schema of a trust file."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from adr_ledger.formats.public_keys import openssh_line, parse_public_key
from adr_ledger.ledger.schema.fields import Date, Keyword, Many, Model, NameText, Text, refuse

PublicKey = Annotated[Text, AfterValidator(lambda text: openssh_line(parse_public_key(text)))]


class TrustedKeyModel(Model):
    """One public key, and what it is trusted for."""

    name: NameText = Field(description="Whose key it is.")
    key: PublicKey = Field(description="An Ed25519 public key, as one OpenSSH line or as PEM.")
    roles: Many[Keyword[NameText]] = Field(
        min_length=1, description="`witness`, `approver`, or a role that a `review` check names."
    )
    project: NameText | None = Field(None, description="The one project that it may sign for.")
    valid_from: Date | None = Field(None, description="The first day on which it may sign (UTC).")
    valid_until: Date | None = Field(None, description="The last day on which it may sign (UTC).")
    revoked: bool = Field(False, description="Nothing that it signed counts, whatever date it claims.")

    @model_validator(mode="after")
    def _is_ever_valid(self) -> Self:
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            refuse([(("valid_until",), "is before `valid_from`")])
        return self


class TrustModel(Model):
    """Public keys and their roles."""

    may_be_blank = ("keys",)

    keys: Many[TrustedKeyModel] = Field([], description="The keys.")
