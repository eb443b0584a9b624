"""Who Deskhand says it is to each host."""

from agent_core import __version__

CONTACT_HINT = (
    "Wikimedia may want a contact address, which the user can set under Settings, Web and network."
)

_WIKIMEDIA = frozenset(
    f"{site}.org"
    for site in (
        *("mediawiki", "wikibooks", "wikidata", "wikifunctions", "wikimedia", "wikinews"),
        *("wikipedia", "wikiquote", "wikisource", "wikiversity", "wikivoyage", "wiktionary"),
    )
)


def is_wikimedia(host: str) -> bool:
    return ".".join(host.split(".")[-2:]) in _WIKIMEDIA


def user_agent(host: str, contact: str | None) -> str:
    """The user's address goes only to the services whose rules ask for one."""
    if is_wikimedia(host) or host == "api.crossref.org":
        return f"Deskhand/{__version__} ({f'mailto:{contact}' if contact else 'desktop assistant'})"
    return f"Mozilla/5.0 (compatible; Deskhand/{__version__})"
