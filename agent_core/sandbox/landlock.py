"""Landlock, by which a Linux process gives up its access to files. See landlock(7)."""

import os
import struct

from agent_core.sandbox.seccomp import libc_call

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION = PATH_BENEATH = 1
SCOPES_SINCE = 6

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
MAKE_DEVICES = 1 << 6 | 1 << 11
TCP = 0b11
SIGNALS_AND_ABSTRACT_SOCKETS = 0b11
# How many rights over files each version knows.
RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}


def restrict(readable: list[str], writable: str) -> int:
    """Returns the version of Landlock, on which the filter of system calls depends."""
    try:
        version = libc_call("syscall", CREATE_RULESET, 0, 0, ASK_VERSION)
    except OSError:
        raise SystemExit("this kernel has no Landlock") from None
    everything = (1 << RIGHTS[min(version, max(RIGHTS))]) - 1
    handled = struct.pack(
        "=QQQ",
        everything,
        TCP if version >= 4 else 0,
        SIGNALS_AND_ABSTRACT_SOCKETS if version >= SCOPES_SINCE else 0,
    )
    ruleset = libc_call("syscall", CREATE_RULESET, handled, len(handled), 0)
    rules = {
        **{path: EXECUTE | READ_FILE | READ_DIR * os.path.isdir(path) for path in readable},  # noqa: PTH112
        **dict.fromkeys(("/dev/zero", "/dev/random", "/dev/urandom"), READ_FILE),
        "/dev/null": READ_FILE | WRITE_FILE,
        writable: everything & ~MAKE_DEVICES,
    }
    for path, rights in rules.items():
        place = os.open(path, os.O_PATH)
        libc_call("syscall", ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        os.close(place)
    libc_call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    return version
