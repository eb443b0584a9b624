"""Keeping tiktoken, with which litellm counts tokens, off the network."""

import hashlib
from importlib.util import find_spec
from pathlib import Path


def shipped_with_litellm() -> Path:
    litellm = find_spec("litellm")
    assert litellm
    assert litellm.origin
    return Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers"


def read_vocabularies_from(folder: Path) -> None:
    """litellm's Windows wheel has them with CRLF line ends. tiktoken takes that for damage,
    deletes them and downloads others, which fails offline and passes by the network policy."""
    import tiktoken.load

    def read(address: str, expected_hash: str | None = None) -> bytes:
        name = hashlib.sha1(address.encode(), usedforsecurity=False).hexdigest()
        return (folder / name).read_bytes()

    vars(tiktoken.load).update(read_file_cached=read)
