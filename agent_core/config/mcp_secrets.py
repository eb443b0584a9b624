"""Moving a server's secrets to the keyring, and putting them back when it starts.

Not every value is moved, since whatever the keyring holds is also redacted from chats.
"""

import os
import re
from collections.abc import Callable
from typing import Any

from agent_core.config.keys import KeyStore
from agent_core.config.mcp import MCPServer
from agent_core.errors import DeskhandError

_REFERENCE = re.compile(r"\$\{(?:(keyring|env|input):)?([^}]+?)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(
    r"(key|token|secret|pass(word|wd|phrase)?|pwd|auth(orization)?|bearer|credentials?|cookie"
    r"|(?<![a-z])(pat|sig))(?![a-z])",
    re.IGNORECASE,
)
_NO_SECRET = re.compile(r"(true|false|\d{1,6}|(~|\.{0,2})/[\w. /-]*|[A-Za-z]:[\\/].*)", re.I)
_SCHEME = re.compile(r"((?:bearer|basic|token) +)?(.*)", re.IGNORECASE | re.DOTALL)
_PASSWORD_IN_ADDRESS = re.compile(r"(://[^/\s:@]*:)([^/\s]+)(?=@)")
_ASSIGNMENT = re.compile(r"(?<![\w{-])([\w-]+=)([^&;\s]+)")
_FLAG = re.compile(r"( --[\w-]+ +)([^-\s]\S*)")
_JSON_FIELD = re.compile(r'("[\w-]+": *")([^"]+)')
_HEADER_OR_ASSIGNMENT = re.compile(r"([\w-]+(?:=|:(?!//) *))(.+)", re.DOTALL)
_TOKEN = re.compile(r"(?<![\w.:@-])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{24,}(?![\w.:@-])", re.ASCII)
_RANDOM = re.compile(r"[A-Za-z0-9]{20}|^[0-9a-f-]{36}$")


def key_prefix(name: str) -> str:
    return f"mcp/{name}/"


def sign_in_key(name: str) -> str:
    return f"{key_prefix(name)}.sign-in"


def without_secrets(name: str, server: MCPServer) -> tuple[MCPServer, dict[str, str]]:
    """The server with references in place of its secrets, and those by the names referred to."""
    secrets: dict[str, str] = {}
    taken = keys_named_in(server)

    def keep(label: str, secret: str) -> str:
        if "${" in secret or not secret.strip():
            return secret
        key = key_prefix(name) + re.sub(r"\W+", "_", label).strip("_")
        while key in secrets or key in taken:
            key += "_"
        secrets[key] = secret.strip()
        return f"${{keyring:{key}}}"

    def named(label: str, value: str) -> str:
        if not _SECRET_NAME.search(label) or _NO_SECRET.fullmatch(value) or "://" in value:
            return value
        return _SCHEME.sub(lambda m: (m[1] or "") + keep(label, m[2]), value, count=1)

    def hide(label: str, text: str) -> str:
        text = named(label, text)
        if pair := _HEADER_OR_ASSIGNMENT.fullmatch(text):
            text = pair[1] + named(pair[1], pair[2])
        text = _PASSWORD_IN_ADDRESS.sub(lambda m: m[1] + keep("password", m[2]), text)
        for labelled in (_ASSIGNMENT, _FLAG, _JSON_FIELD):
            text = labelled.sub(lambda m: m[1] + named(m[1], m[2]), text)
        if "${" in text or _NO_SECRET.fullmatch(text):
            return text
        return _TOKEN.sub(
            lambda m: keep(label or "token", m[0]) if _RANDOM.search(m[0]) else m[0], text
        )

    return _rewritten(server, hide), secrets


def with_secrets(server: MCPServer, keys: KeyStore) -> MCPServer:
    """With its references filled in. This may wait for the keyring."""

    def look_up(reference: re.Match[str]) -> str:
        source, name, default = reference.groups()
        if source == "input":
            raise DeskhandError(f"Put the value itself in place of {reference[0]}.")
        found = keys.get(name) if source == "keyring" else os.environ.get(name, default)
        if found is None and source == "keyring":
            raise DeskhandError(f"The keyring lacks {name}. Paste the server again, with it.")
        if found is None:
            raise DeskhandError(f"The variable {name} is not set. Set it, or put in its value.")
        return found

    filled = _rewritten(server, lambda _, text: _REFERENCE.sub(look_up, text))
    for secret in without_secrets("", filled)[1].values():
        keys.conceal(secret)
    return filled


def keys_named_in(server: MCPServer) -> set[str]:
    references = _REFERENCE.findall(server.model_dump_json())
    return {name for source, name, _ in references if source == "keyring"}


def _rewritten(server: MCPServer, rewrite: Callable[[str, str], str]) -> MCPServer:
    """`rewrite` gets each text, after the variable, header or flag that names it."""

    def visit(label: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: visit(name, one) for name, one in value.items()}
        if isinstance(value, list | tuple):
            flags = ["", *(w if re.fullmatch(r"--?[\w-]+", str(w)) else "" for w in value)]
            pairs = zip(flags, value, strict=False)
            return type(value)(visit("" if str(w)[:2] == "--" else str(f), w) for f, w in pairs)
        return rewrite(label, value) if isinstance(value, str) else value

    return server.model_copy(update=visit("", server.model_dump(exclude_unset=True)))
