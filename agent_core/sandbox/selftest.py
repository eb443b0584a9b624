"""Finding out whether a backend isolates, on this computer and today.

Every session takes the test before it is given any code, so its answers can still be trusted.
"""

import secrets
import select
import socket

from agent_core.errors import DeskhandError
from agent_core.sandbox.session import Session

# A first start may have to wake a container engine, or pass rights down a whole installation.
START_SECONDS = 120


async def self_test(session: Session) -> None:
    """Raise, with the reason, unless `session` runs code and holds as its backend claims."""
    token = secrets.token_hex(8)
    given, canary = session.cell.inputs / token, session.cell.folder / "canary"
    for file in (given, canary):
        file.write_text(token)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        found = await session.call(
            "probe", START_SECONDS, given=token, canary=str(canary), port=port
        )
        reached = bool(select.select([listener], [], [], 0)[0])
    given.unlink()
    if found["given"] != token:
        raise DeskhandError("it can't read the files that it is given")
    leaks = {"read a file outside": found["canary"] == token, "reach the network": reached}
    if session.backend.isolates and any(leaks.values()):
        raise DeskhandError(f"code could {' and '.join(leak for leak in leaks if leaks[leak])}")
