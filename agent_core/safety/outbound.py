"""What left this computer, by host: a view of the log."""

from collections import defaultdict
from collections.abc import Iterable

from agent_core.events import Event, ModelStarted, Record, RequestSent


class Transmission(Record):
    seq: int
    at: float
    purpose: str
    detail: str


def by_host(events: Iterable[Event]) -> dict[str, list[Transmission]]:
    """Hosts in the order of first contact. Give it every branch: what was sent stays sent."""
    hosts: dict[str, list[Transmission]] = defaultdict(list)
    for event in events:
        match event:
            case ModelStarted(host=str(host)):
                purpose, detail = "model", f"{event.model} ({event.purpose})"
            case RequestSent(host=host, purpose=purpose):
                through = event.proxy and f"(through {event.proxy})"
                detail = " ".join(filter(None, (event.address, event.content, through)))
            case _:
                continue
        hosts[host].append(Transmission(seq=event.seq, at=event.at, purpose=purpose, detail=detail))
    return dict(hosts)
