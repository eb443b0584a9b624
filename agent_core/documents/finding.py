"""Finding a question's passages: by words, and by meaning too once its model is downloaded."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_core.documents.document import Document
from agent_core.documents.hits import Selection
from agent_core.documents.index import Hit, Meaning
from agent_core.documents.words import without_name
from agent_core.errors import DeskhandError
from agent_core.workers.worker import OnProgress, WorkerPool

PATIENCE_SECONDS = 10.0
"""How long a search waits for vectors. What has none by then is judged by its words."""

Search = Callable[[Meaning | None], Awaitable[dict[str, Any]]]


class Finder:
    def __init__(self, cache: Path, model: Callable[[], Path | None]) -> None:
        """`model` gives the folder of the embedding model, if the user has downloaded it."""
        self._vectors, self._model = str(cache / "vectors.sqlite"), model
        self._searchers = WorkerPool("agent_core.documents.finding_helper", size=2)
        self._embedder = WorkerPool("agent_core.documents.embedding", size=1)
        self._tasks: set[asyncio.Task[None]] = set()
        self._embedding: asyncio.Task[None] | None = None

    async def best_passages(
        self, document: Document, question: str, budget: int, patience: float = PATIENCE_SECONDS
    ) -> Selection:
        """Whole passages, the best first, with their tables' headers, in `budget` characters.

        The result has them as `blocks`, and as an `excerpt()` to show to a model.
        """
        found = await self.in_document(document, question, patience)
        return selected(document, question, found["hits"], budget, clipping=False)

    async def in_document(
        self,
        document: Document,
        query: str,
        patience: float = PATIENCE_SECONDS,
        on_progress: OnProgress | None = None,
    ) -> dict[str, Any]:
        def search(meaning: Meaning | None) -> Awaitable[dict[str, Any]]:
            given = {"store": str(document.store), "query": query, "meaning": meaning}
            return self._searchers.call("search_document", None, **given)

        return await self.run(search, without_name(query, document.name), patience, on_progress)

    async def run(
        self,
        search: Search,
        meant: str,
        patience: float = PATIENCE_SECONDS,
        on_progress: OnProgress | None = None,
    ) -> dict[str, Any]:
        """`search` is given the vector of `meant`, and returns the fields of `Found`.

        This adds `notes` on what it had to do without.
        """
        meaning, notes = None, []
        if model := self._model():
            try:
                vector = await self._embedder.call("embed_query", model=str(model), query=meant)
                meaning = Meaning(self._vectors, vector)
            except DeskhandError as error:
                notes.append(
                    f"Only words were matched, since search by meaning failed ({error}). The user "
                    "can remove its model in Settings, and download it again."
                )
        found = await self._with_retry(search, meaning)
        if found["unembedded"]:
            if on_progress:
                on_progress(label="Indexing by meaning")
            await asyncio.wait([self._embed_waiting()], timeout=patience)
            found = await self._with_retry(search, meaning)
        if waiting := found["unembedded"]:
            notes.append(
                f"{waiting:,} passages are still being indexed by meaning, and were matched only "
                "by their words."
            )
        return {**found, "hits": [Hit(*hit) for hit in found["hits"]], "notes": notes}

    def prepare(self, document: Document) -> None:
        """Start on its vectors in the background, since it is likely to be searched."""

        async def request() -> None:
            given = {"store": str(document.store), "vectors": self._vectors}
            await self._searchers.call("request_vectors", None, **given)
            self._embed_waiting()

        if self._model() and not document.facts.sheets and document.facts.kind != "table":
            self._in_background(request())

    def close(self) -> None:
        for task in list(self._tasks):
            with suppress(RuntimeError):  # its loop has closed
                task.cancel()
        self._searchers.close()
        self._embedder.close()

    async def _with_retry(self, search: Search, meaning: Meaning | None) -> dict[str, Any]:
        try:
            return await search(meaning)
        except DeskhandError as error:
            if error.code != "damaged":
                raise
            return await search(meaning)  # what was damaged has been deleted

    def _embed_waiting(self) -> asyncio.Task[None]:
        async def embed() -> None:
            while (model := self._model()) and await self._embedder.call(
                "embed_waiting", model=str(model), vectors=self._vectors
            ):
                pass

        if self._embedding is None or self._embedding.done():
            self._embedding = self._in_background(embed())
        return self._embedding

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """It belongs to no run. If it fails, the next search says that vectors are lacking."""

        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                logging.getLogger(__name__).warning("Indexing by meaning stopped: %s", error)

        task = asyncio.create_task(work, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(ended)
        return task


def selected(
    document: Document, query: str, hits: list[Hit], budget: int, clipping: bool = True
) -> Selection:
    selection = Selection(document, query)
    for position, hit in enumerate(hits):
        budget -= selection.add(hit, position, budget, clipping)
    return selection
