import pytest
import tiktoken.load
from tiktoken_ext.openai_public import cl100k_base

from agent_core.models.vocabularies import read_vocabularies_from, shipped_with_litellm


def test_a_vocabulary_with_windows_line_ends_is_used_and_kept(tmp_path, monkeypatch):
    folder = tmp_path / "tokenizers"
    folder.mkdir()
    for file in shipped_with_litellm().glob("?" * 40):
        (folder / file.name).write_bytes(b"\r\n".join(file.read_bytes().splitlines()))
    before = sorted(folder.iterdir())
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(folder))
    monkeypatch.setattr(tiktoken.load, "read_file", lambda _: pytest.fail("It would download."))
    monkeypatch.setattr(tiktoken.load, "read_file_cached", tiktoken.load.read_file_cached)

    read_vocabularies_from(folder)

    assert len(cl100k_base()["mergeable_ranks"]) == 100_256
    assert sorted(folder.iterdir()) == before
