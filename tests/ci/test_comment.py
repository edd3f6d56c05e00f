import pytest

BOT = "github-actions[bot]"


def comment(repo, github, text, *args, **env):
    return repo.write({"r.md": text}).adr("comment", "r.md", *args, env=github.env | env)


def test_one_comment_is_kept_up_to_date_through_pages_of_others(repo, github):
    for number in range(250):
        github.add(["someone", BOT, None][number % 3], f"another comment {number}")
    assert "is posted" in comment(repo, github, "first ❌").out
    ours = github.comments[-1]
    for _ in range(60):
        github.add(BOT, "another workflow's comment")
    assert "is updated" in comment(repo, github, "second").out
    assert ours["body"].endswith("\nsecond") and len(github.comments) == 311
    github.requests.clear()
    assert "is unchanged" in comment(repo, github, b"\xef\xbb\xbfsecond\r\n").out
    assert {method for method, _ in github.requests} == {"GET"}


@pytest.mark.parametrize(
    ("login", "args"), [(BOT, []), ("a-user", []), ("app[bot]", ["--author", "App[bot]"])]
)
def test_a_copy_of_the_marker_does_not_make_a_comment_ours(repo, github, login, args):
    github.login = login
    comment(repo, github, "first", *args)
    body = github.comments.pop()["body"]
    github.add("someone", body)
    github.add(login, f"> {body}")
    for text in ("second", "third"):
        comment(repo, github, text, *args)
    assert [each["body"].split("\n")[1] for each in github.comments] == ["first", "first", "third"]


def test_each_name_has_its_own_comment(repo, github):
    for name, text in [("a", "1"), ("a -->", "2"), ("a", "3")]:
        comment(repo, github, text, "--name", name)
    assert [each["body"].partition("-->")[2] for each in github.comments] == ["\n3", "\n2"]


def test_a_read_only_token_posts_nothing_and_fails_nothing(repo, github):
    github.read_only = True
    done = comment(repo, github, "text")
    assert (done.exit, github.comments) == (0, []) and "pull-requests: write" in done.out


def test_a_push_has_no_pull_request_unless_one_is_named(repo, github):
    event = str(repo.write({"push.json": "{}"}).root / "push.json")
    done = comment(repo, github, "text", GITHUB_EVENT_PATH=event)
    assert (done.exit, github.requests) == (0, []) and "no pull request" in done.out
    done = repo.adr(
        "comment", "-", "--pull-request", 7, env=github.env | {"GITHUB_EVENT_PATH": ""}, stdin="piped"
    )
    assert done.exit == 0 and github.comments[0]["body"].endswith("piped")


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((403, {"message": "API rate limit exceeded"}), "rate limit"),
        ((401, {"message": "Bad credentials"}), "Bad credentials"),
        ((502, b"<html>"), "502"),
        ((200, b"<html>"), "not JSON"),
        ((200, {}), "not a list"),
        ((301, {"message": "Moved Permanently"}), "301"),
    ],
)
def test_any_other_trouble_is_an_error(repo, github, answer, said):
    github.answer = answer
    done = comment(repo, github, "text")
    assert done.exit == 2 and said in done.err and "secret-token" not in done.err
    assert ("GET", "/elsewhere") not in github.requests


@pytest.mark.parametrize(
    ("text", "env", "said"),
    [
        (" \n", {}, "empty"),
        pytest.param("x" * 70_000, {}, "65,536", id="too long"),
        ("text", {"GITHUB_TOKEN": ""}, "GITHUB_TOKEN is not set"),
        ("text", {"GITHUB_TOKEN": "secret-token\nmore"}, "GITHUB_TOKEN holds"),
        ("text", {"GITHUB_API_URL": ""}, "GITHUB_API_URL is not set"),
        ("text", {"GITHUB_REPOSITORY": "shop"}, "OWNER/NAME"),
        ("text", {"GITHUB_EVENT_PATH": "r.md"}, "not an event"),
    ],
)
def test_wrong_input_is_refused_before_any_request(repo, github, text, env, said):
    done = comment(repo, github, text, **env)
    assert (done.exit, github.requests) == (2, []) and said in done.err and "secret-token" not in done.err


def test_an_address_of_another_scheme_is_refused(repo, github):
    done = comment(repo, github, "text", GITHUB_API_URL=github.env["GITHUB_API_URL"].replace("http", "ftp"))
    assert (done.exit, github.requests) == (2, []) and "https://" in done.err
