"""Reading and verifying the committed reviews, for the `review` check."""

import posixpath

from adr_ledger.checks.base import Context
from adr_ledger.formats.digests import address_of, hex_digest, manifest
from adr_ledger.model.globs import nfc, starting_with
from adr_ledger.model.ledger import TRUST_PATH, Constraint
from adr_ledger.model.trust import REVIEWS_FOLDER, Review, ReviewPredicate, Reviews
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import Unreadable
from adr_ledger.run.baselines import baseline_path
from adr_ledger.run.trust import project_keys
from adr_ledger.witness.envelope import Refusal, SignedStatement, Untrusted, check_shape, open_statement
from adr_ledger.witness.statements import REVIEW_PREDICATE
from adr_ledger.witness.store import SUFFIX


def stored_reviews(
    context: Context, cache: Cache, constraint: Constraint, role: str, now: str, project: str
) -> Reviews:
    """Return a constraint's reviews, sorted into those that count and those that do not."""
    tree, folder = context.tree, reviews_folder(constraint.id) + "/"
    all_reviews = starting_with(REVIEWS_FOLDER, tree.paths)
    paths = [path for path in all_reviews if nfc(path).startswith(folder) and path.endswith(SUFFIX)]
    if not paths:
        return Reviews()
    if "trust" not in context.memo:
        context.memo["trust"] = project_keys(tree, cache)
    keys = context.memo["trust"]
    trusted, untrusted, damaged, consulted = [], [], [], {}
    if TRUST_PATH in tree:
        consulted[TRUST_PATH] = tree.digest(TRUST_PATH)
    for path in paths:
        try:
            data = tree.read(path)
            consulted[path] = hex_digest(data)
            opened = open_statement(data, REVIEW_PREDICATE, keys, role, now, project)
            trusted.append(_parse_review(opened, constraint))
        except Untrusted as refusal:
            untrusted.append(f"{path} does not count: {refusal}")
        except (Refusal, Unreadable) as refusal:
            damaged.append(f"{path} is damaged: {refusal}")
    return Reviews(tuple(trusted), tuple(untrusted), tuple(damaged), consulted)


def reviews_folder(constraint: str) -> str:
    """Return the folder of a constraint's reviews. It takes the baseline's name, which is safe as a path."""
    name, _ = posixpath.splitext(posixpath.basename(baseline_path(constraint)))
    return f"{REVIEWS_FOLDER}/{name}"


def rule_address(constraint: Constraint) -> str:
    """Return the address of what a reviewer is asked, so that a change to it outdates the review."""
    return address_of({key: constraint.declaration[key] for key in ("rule", "check")})


def _parse_review(opened: SignedStatement, constraint: Constraint) -> Review:
    review = check_shape(opened.predicate, ReviewPredicate, "the review")
    try:
        lists_its_subject = opened.is_about(manifest(review["files"]))
    except UnicodeError:
        lists_its_subject = False
    if review["constraint"] != constraint.id or not lists_its_subject:
        raise Refusal("it is about another constraint, or about other files than it lists")
    reviewer = opened.key.name
    if review["model"]:
        reviewer = f"the model {review['model']} (signed by {reviewer})"
    return Review(
        reviewer=reviewer,
        accepts=review["judgement"] == "accepted",
        note=review["note"],
        day=opened.predicate["time"][:10],
        is_of_this_rule=review["rule"] == rule_address(constraint),
        files=review["files"],
    )
