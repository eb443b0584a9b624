"""In a helper process: searching one stored document."""

import sqlite3
from functools import lru_cache
from pathlib import Path
from typing import Any

from agent_core.documents.document import Document
from agent_core.documents.index import Entry, Index, Meaning, Part

_NAME = "_"
"""It has no words: a name would only favour the first passage."""


def search_document(store: str, query: str, meaning: Any) -> dict[str, Any]:
    index = _indexed(store)
    places = index.places_with(query)
    return {
        **index.search(query, {_NAME}, meaning and Meaning(*meaning))._asdict(),
        "with_all": list(set.intersection(*places)) if places else [],
        "with_some": list(set().union(*places)),
    }


def request_vectors(store: str, vectors: str) -> None:
    _indexed(store).request_vectors(vectors)


@lru_cache(2)
def _indexed(store: str) -> Index:
    document, index = Document(Path(store), "", ""), Index(sqlite3.connect(":memory:"))
    part = Part([block for _, block in document.blocks()], document.facts)
    index.put(_NAME, Entry("", "usual", "", {}), {_NAME: part})
    return index
