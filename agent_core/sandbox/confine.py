"""In the helper, before any code arrives: the limits that it puts on itself, for good."""

import os
import sys
from contextlib import suppress
from typing import Any

MOST_OPEN_FILES = 1024
CPU_SECONDS_PER_SECOND = 4


def confine(orders: dict[str, Any]) -> None:
    """`orders` come from `Cell.orders`. Any failure ends the helper, so nothing runs unconfined."""
    if sys.platform == "win32":
        if not orders.get("in_job"):
            from agent_core.sandbox.win32 import Win32

            Win32().enter_job(orders["memory"], orders["processes"])
        return
    import resource

    limits = {
        resource.RLIMIT_AS: orders["memory"],
        resource.RLIMIT_FSIZE: orders["disk"],
        resource.RLIMIT_NOFILE: MOST_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        # It is lower already, or macOS will not limit address space. `Watch` covers that.
        with suppress(ValueError):
            resource.setrlimit(kind, (most, most))
    if orders.get("seccomp"):
        _lock_in(orders)


def allow_cpu_for(seconds: float) -> None:
    """If Deskhand is killed during a call, this still ends code that spins in a native loop."""
    if sys.platform != "win32":
        import resource

        most = int(sum(os.times()[:2]) + CPU_SECONDS_PER_SECOND * seconds) + 10
        with suppress(ValueError):
            hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
            resource.setrlimit(resource.RLIMIT_CPU, (most, hard))


def _lock_in(orders: dict[str, Any]) -> None:
    from agent_core.sandbox import landlock, seccomp

    # Both bind only the calling thread and its heirs, and the code could take over any other.
    if len(os.listdir("/proc/self/task")) != 1:  # noqa: PTH208
        raise SystemExit("another thread is already running")
    seccomp.give_up_privileges()
    signals_contained = True
    if readable := orders.get("landlock"):
        version = landlock.restrict([*readable, orders["inputs"]], orders["room"])
        signals_contained = version >= landlock.SCOPES_SINCE
    seccomp.install(seccomp.program(os.uname().machine, signals_contained=signals_contained))
