import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core.config.settings import Grant
from agent_core.safety.path_rules import PathRules, real_path
from agent_core.safety.walk import Walk
from tests.support.trees import needs_links

PARTS = [
    "..",
    ".",
    "open",
    "open-not",
    "OPEN",
    "sub",
    "out",
    "keys",
    "alias",
    ".ssh",
    "a.txt",
    ".env",
]


def rules(profile, **grants):
    return PathRules.build(
        [Grant(kind=kind, target=str(at)) for kind, at in grants.items()], profile
    )


@pytest.fixture
def maze(home):
    """Each file says whether a grant on `open` should reach it."""
    files = {
        "open/a.txt": "allowed",
        "open/sub/a.txt": "allowed",
        "open/.env": "closed",
        "open/sub/.ssh/a.txt": "closed",
        "open-not/a.txt": "outside",
        "a.txt": "outside",
        ".ssh/a.txt": "closed",
    }
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    (home / "open/out").symlink_to(home / "open-not")
    (home / "open/keys").symlink_to(home / ".ssh")
    (home / "open/sub/alias").symlink_to(home / "a.txt")
    (home / "open/sub/sub").symlink_to(home / "open")
    (home / "alias").symlink_to(home / "open/sub")
    return home


@needs_links
@settings(max_examples=1500)
@given(
    st.sampled_from(["~", "~/open", "~/open/sub"]),
    st.lists(st.sampled_from(PARTS), max_size=5),
    st.sampled_from(["a.txt", ".env", "alias"]),
)
def test_the_verdict_fits_the_file_that_the_system_would_open(maze, profile, start, parts, last):
    spelt = "/".join([start, *parts, last])
    as_the_system_reads_it = Path(os.path.expanduser(spelt))
    if as_the_system_reads_it.is_file() and real_path(spelt).is_relative_to(maze):
        expected = {"allowed": "allow", "outside": "ask", "closed": "deny"}
        verdict = rules(profile, read="~/open").judge(real_path(spelt))
        assert verdict == expected[as_the_system_reads_it.read_text()]


@needs_links
def test_a_walk_judges_every_file_and_survives_a_loop(maze, profile):
    walked = [
        path for path in Walk([maze / "open"], rules(profile, read="~/open"), 10) if path.is_file()
    ]
    assert [path.read_text() for path in walked] == ["allowed", "allowed"]


def test_a_walk_keeps_to_its_time(home, profile):
    (home / "a.txt").touch()
    walk = Walk([home], rules(profile, read="~"), seconds=-1)
    assert (list(walk), walk.timed_out) == ([], True)


@given(
    st.sampled_from(
        [
            ".ssh/config",
            ".aws/credentials",
            "code/.env",
            "code/.env.local",
            "code/prod.env",
            ".config/gcloud/x",
            "profile/data/deskhand.sqlite",
            "backup/.gnupg/x",
        ]
    ),
    st.randoms(use_true_random=False),
    st.sampled_from(["", ".", " ", "::$DATA"]),
)
def test_closed_places_stay_closed_in_any_spelling(profile, name, chance, ending):
    spelt = "".join(chance.choice([letter.lower(), letter.upper()]) for letter in name)
    for access in ("read", "write"):
        assert rules(profile, write="~").judge(real_path(f"~/{spelt}{ending}"), access) == "deny"


def test_a_read_grant_never_allows_writing_and_a_write_grant_allows_reading(home, profile):
    assert rules(profile, read="~").judge(home / "a", "write") == "ask"
    assert rules(profile, write="~").judge(home / "a", "read") == "allow"


def test_another_case_is_granted_only_if_it_is_the_same_folder(home, profile):
    (home / "Reports").mkdir()
    ignores_case = (home / "REPORTS").exists()
    (home / "REPORTS").mkdir(exist_ok=True)
    verdict = rules(profile, read="~/Reports").judge(home / "REPORTS/a.txt")
    assert verdict == ("allow" if ignores_case else "ask")


@needs_links
def test_a_credential_folder_that_is_a_link_is_closed_where_it_leads(home, profile):
    (home / "dotfiles/secrets").mkdir(parents=True)
    (home / ".ssh").symlink_to(home / "dotfiles/secrets")
    assert rules(profile, read="~").judge(home / "dotfiles/secrets/key") == "deny"
