"""Keeping what was fetched as a document."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import is_intact, write_document


def store_document(folder: Path, blocks: list[Block], facts: Facts) -> str:
    """Returns the document's id, which depends on its content alone."""
    content = json.dumps([blocks, asdict(facts)]).encode()
    store = folder / f"{hashlib.sha256(content).hexdigest()[:32]}.sqlite"
    if not is_intact(store):
        write_document(store, blocks, facts)
    return store.stem
