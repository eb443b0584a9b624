"""How much of its sources a run has seen, from the log and never from the model's words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from agent_core.checks.evidence import Source
from agent_core.documents.blocks import Facts, clock, counted, numbered
from agent_core.documents.places import Place, Unit, number_in
from agent_core.events import (
    Event,
    ExtractionStarted,
    FileExtracted,
    FileUnreadable,
    FolderSeen,
    PythonRan,
    QueryRan,
)

NAMED = 4
CAUSES = 2
RANGES = 6

_UNITS: dict[Unit, str] = {"page": "page", "slide": "slide", "line": "line", "para": "paragraph"}


def coverage(sources: list[Source], events: Sequence[Event], cited: set[str | None]) -> list[str]:
    """A line for each thing that the last run used or cites, with all that the chat saw of it."""
    run = events[-1].run
    versions: defaultdict[str, list[Source]] = defaultdict(list)
    for source in sources:
        if source.document and source.origin:
            versions[source.origin].append(source)
    ran = [event for event in events if isinstance(event, PythonRan)]
    opened = {path for event in ran for path in event.opened}
    used = {origin for origin, all_ in versions.items() if any(run in one.runs for one in all_)}
    used |= {path for event in ran if event.run == run for path in event.opened}
    used |= {origin for origin in cited if origin}
    queries = [event for event in events if isinstance(event, QueryRan) and event.run == run]
    queried = {table.origin for event in queries for table in event.tables}
    failed = {e.path: e.run for e in events if isinstance(e, FileUnreadable)}
    failed = {path: when for path, when in failed.items() if path not in versions}

    lines, in_folders, extracted = [], set[str](), _extracted(events)
    for folder, seen in _folders(events).items():
        inside = {p for p in {*versions, *opened, *failed} if PurePath(p).is_relative_to(folder)}
        if inside & used or any(one.run == run for one in seen):
            whole = {path for path in inside if path in versions and _is_whole(versions[path])}
            asked = sum(PurePath(path).is_relative_to(folder) for path in extracted)
            lines.append(_folder_line(seen, inside, whole, opened, set(failed), asked))
            in_folders |= inside if len(inside) > NAMED else whole | set(failed)

    listed = [origin for origin in versions if origin in used - in_folders]
    whole = {origin for origin in listed if _is_plainly_whole(versions[origin])}
    if len(listed) > NAMED and len(whole) > 1:
        lines.append(f"Read {counted(len(whole), 'source')} in full")
        listed = [origin for origin in listed if origin not in whole]
    lines += [_source_line(versions[one], one in opened, one in queried) for one in listed]
    lines += [
        f"{_name(p)}: opened in Python" for p in sorted(used & opened - in_folders - {*versions})
    ]
    lines += _query_lines(queries, [e for e in ran if e.run == run], set(listed))
    unreadable = [path for path, when in failed.items() if when == run and path not in in_folders]
    return lines + ([f"{_names(unreadable)} could not be read"] if unreadable else [])


def _query_lines(queries: list[QueryRan], loads: list[PythonRan], listed: set[str]) -> list[str]:
    """The files that only a query read, and the guesses that the results rest on."""
    origins = sorted({table.origin for event in queries for table in event.tables} - listed - {""})
    computed: list[QueryRan | PythonRan] = [*queries, *loads]
    guesses = "; ".join(dict.fromkeys(guess for event in computed for guess in event.guesses))
    lines = [f"{_names(origins)}: queried"] if origins else []
    return [*lines, guesses[0].upper() + guesses[1:]] if guesses else lines


def _extracted(events: Sequence[Event]) -> set[str]:
    """The files that were each asked an extraction's questions, and answered."""
    listed, paths = {}, set()
    for event in events:
        if isinstance(event, ExtractionStarted):
            listed[event.name] = event.listed
        elif isinstance(event, FileExtracted) and not event.error:
            paths.add(listed[event.name][event.number].path)
    return paths


def _folders(events: Sequence[Event]) -> dict[str, list[FolderSeen]]:
    seen: defaultdict[str, list[FolderSeen]] = defaultdict(list)
    for event in events:
        if isinstance(event, FolderSeen):
            seen[event.path].append(event)
    return seen


def _folder_line(
    seen: list[FolderSeen],
    inside: set[str],
    whole: set[str],
    opened: set[str],
    failed: set[str],
    asked: int,
) -> str:
    total = counted(seen[-1].files, "file")
    failed = (inside & failed | {path for one in seen for path in one.unread}) - whole
    read, computed = inside - failed - opened, inside & opened
    parts = [f"asked {asked:,} of {total}"] if asked else []
    if searched := max(one.searched for one in seen):
        parts.append(f"searched {searched:,} of {total}")
    if computed:
        parts.append(f"opened {len(computed):,} of {total} in Python")
    if read or not parts:
        partly = f", {len(read - whole):,} of them in part" if read - whole else ""
        parts.append(f"read {len(read):,} of {total}{partly}")
    if failed:
        parts.append(f"{_names(sorted(failed))} could not be read in full")
    return f"{_name(seen[-1].path)}: {'; '.join(parts)}"


def _source_line(versions: list[Source], in_python: bool, queried: bool) -> str:
    facts = _fullest(versions)[1]
    parts = ["opened in Python"] if in_python else []
    parts += ["queried"] if queried else []
    if not _is_whole(versions):
        # Beside code that went through the whole file, "read 8 rows" would mislead.
        parts.append(f"{'the model itself saw' if parts else 'read'} {_part(versions, facts)}")
    elif any(one.deferred for one in facts.unread) and not _places(versions, facts)[0]:
        parts.append("not read")
    else:
        unread = {one.place for one in facts.unread} - {""}
        gaps = unread - _places(versions, facts)[0] and facts.kind != "workbook"
        parts.append(
            f"read {_part(versions, facts)}" if gaps else f"read in full ({facts.summary})"
        )
    return f"{versions[-1].name}: {'; '.join([*parts, *_gaps(facts)])}"


def _fullest(versions: list[Source]) -> tuple[Source, Facts]:
    """A file is read again when more of it is recognised, and a look at it is a version too."""
    return max(
        ((one, one.document.facts) for one in reversed(versions) if one.document),
        key=lambda one: (bool(one[1].extent or one[1].sheets), -len(one[1].unread)),
    )


def _is_whole(versions: list[Source]) -> bool:
    source = _fullest(versions)[0]
    return source.document is not None and len(source.read) == source.document.length


def _is_plainly_whole(versions: list[Source]) -> bool:
    return _is_whole(versions) and not _fullest(versions)[1].unread


def _places(versions: list[Source], facts: Facts) -> tuple[set[str], set[str]]:
    """The places that were shown whole, and those of which only a part was."""
    whole, partial = set[str](), set[str]()
    for source in versions:
        clipped = (block.place for n, block in source.shown.items() if n not in source.read)
        cut = {*_cut_places(source), *clipped}
        places = {block.place for block in source.shown.values() if block.via != "note"}
        whole |= places - cut
        partial |= places & cut
    return whole, partial - whole


def _cut_places(source: Source) -> Iterator[str]:
    edges = {edge for start, end in source.ranges for edge in (start - 1, end)}
    for number in edges - source.shown.keys() - {-1}:
        if source.document and (block := next(source.document.blocks(number), None)):
            yield block[1].place


def _part(versions: list[Source], facts: Facts) -> str:
    whole, partial = _places(versions, facts)
    if not whole and not partial:
        return f"none of {facts.summary}"
    if "t" in facts.extent:
        times = sorted(_numbers(whole | partial, "t"))
        return f"parts from {clock(times[0])} to {clock(times[-1])} of {facts.summary}"
    unit = next((unit for unit in _UNITS if unit in facts.extent), None)
    if unit is None:
        noun = "row" if facts.kind == "workbook" else "passage"
        return f"{counted(len(whole | partial), noun)} of {facts.summary}"
    noun, all_, some = _UNITS[unit], _numbers(whole, unit), _numbers(partial, unit)
    if unit in ("line", "para"):
        all_, some = _across_blanks(versions, unit) or all_ + some, []
    total = int(facts.extent[unit])
    if not all_:
        which = _ranges(noun, some)
        return f"excerpts from {which} ({counted(total, noun)} in all)"
    excerpts = f", and excerpts from {_ranges(noun, some)}" if some else ""
    return f"{_ranges(noun, all_)} of {total:,}{excerpts}"


def _across_blanks(versions: list[Source], unit: Unit) -> list[int]:
    """Empty lines have no blocks, and should not break a range."""
    numbers: set[int] = set()
    for source in versions:
        for start, end in source.ranges:
            ends = _numbers({source.shown[start].place, source.shown[end - 1].place}, unit)
            numbers.update(range(min(ends), max(ends) + 1) if ends else ())
    return sorted(numbers)


def _numbers(places: set[str], unit: Unit) -> list[int]:
    return [int(number) for one in places if (number := number_in(one, unit)) is not None]


def _ranges(noun: str, numbers: list[int]) -> str:
    listed = numbered(noun, numbers)
    return listed if listed.count(", ") < RANGES else counted(len(numbers), noun)


def _gaps(facts: Facts) -> list[str]:
    """What the reader itself could not read."""
    by_cause: defaultdict[str, set[str]] = defaultdict(set)
    for one in facts.unread:
        by_cause[one.cause.split(". ")[0]].add(one.place)
    gaps = []
    for cause, places in by_cause.items():
        unit = Place.of(min(places)).unit
        if unit in _UNITS:
            gaps.append(f"{_ranges(_UNITS[unit], _numbers(places, unit))}: {cause}")
        else:
            gaps.append(cause[:1].lower() + cause[1:].partition(", such as")[0].partition(":")[0])
    return gaps[:CAUSES] + ([f"and {len(gaps) - CAUSES} more"] if len(gaps) > CAUSES else [])


def _name(path: str) -> str:
    return PurePath(path).name or path


def _names(paths: list[str]) -> str:
    more = f" and {len(paths) - NAMED:,} more" if len(paths) > NAMED else ""
    return ", ".join(map(_name, paths[:NAMED])) + more
