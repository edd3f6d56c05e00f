"""Terraform as data."""

import pytest

from adr_ledger.formats.documents import line_finder, parse_document

MAIN = """\
# é
locals { a = -1 }
locals {
  b = "x-${var.y}\\n"
}
provider "aws" { region = "one" }
provider "aws" { region = "two" }
resource "aws_security_group" web {
  count = var.on ? 1 : 0 # why
  tags  = { "a:b" = [
    1.5,
    null,
  ], c = true }
  policy = <<-EOT
    text
  EOT
  ingress {
    from_port = 443
  }
  dynamic "ingress" {
    for_each = var.ports
    content {
      from_port = ingress.value
    }
  }
}
"""


def test_blocks_labels_and_expressions():
    group = {
        "count": "var.on ? 1 : 0",
        "tags": {"a:b": [1.5, None], "c": True},
        "policy": "text\n",
        "ingress": [{"from_port": 443}, {"from_port": "ingress.value"}],
        "dynamic": {"ingress": [{"for_each": "var.ports"}]},
    }
    assert parse_document(MAIN, "hcl") == {
        "locals": {"a": -1, "b": "x-${var.y}\n"},
        "provider": {"aws": [{"region": "one"}, {"region": "two"}]},
        "resource": {"aws_security_group": {"web": group}},
    }


def test_each_value_has_its_line():
    line_of = line_finder(MAIN, "hcl")
    web = (0, "resource", "aws_security_group", "web")
    places = [(0, "locals", "b"), web, (*web, "tags", "a:b", 1), (*web, "ingress", 1, "from_port")]
    assert list(map(line_of, places)) == [4, 8, 12, 23]


@pytest.mark.parametrize("text", ["", "# only a comment\n", "\n"])
def test_an_empty_file_is_an_empty_mapping(text):
    assert parse_document(text, "hcl") == {}


@pytest.mark.parametrize("text", ['a "b" {\n x = 1\n', "a = \n", "a = 1\na = 2\n", 'a = "x\n', "a = [1\n"])
def test_what_terraform_refuses_does_not_parse(text):
    with pytest.raises(ValueError, match="line"):
        parse_document(text, "hcl")


@pytest.mark.parametrize(
    ("check", "verdict", "lines"),
    [
        ({"query": "$.resource.*.*.ingress.from_port", "equals": 443}, "violated", [23]),
        ({"query": "$.provider.aws.region", "equals": "one", "optional": True}, "violated", [7]),
        ({"query": "$.resource.aws_security_group.*.name"}, "violated", [8]),
        ({"query": "$.resource.aws_security_group.*.policy"}, "passed", []),
        ({"query": "$.resource.aws_security_grup.*.policy"}, "vacuous", []),
        ({"query": "$..backend"}, "vacuous", []),
    ],
)
def test_no_one_file_must_hold_a_resource(repo, check, verdict, lines):
    files = {"main.tf": MAIN, "variables.tf": 'variable "on" {}\n'}
    result = repo.judge({"scope": "*.tf", "check": {"type": "data", **check}}, files).result()
    assert (result["verdict"], [each["line"] for each in result["findings"]]) == (verdict, lines)
