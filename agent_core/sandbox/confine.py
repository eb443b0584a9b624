"""In the helper, before any code arrives: the limits that it puts on itself, for good."""

import os
import sys
from contextlib import suppress
from typing import Any

MOST_OPEN_FILES = 1024
CPU_SECONDS_PER_SECOND = 4


def confine(policy: dict[str, Any]) -> None:
    """`policy` is `Cell.policy`. Any failure ends the helper, so nothing runs unconfined."""
    if policy.get("in_container"):  # an AppContainer, whose launcher has entered the job
        _let_folders_inherit_access()
        return
    if sys.platform == "win32":
        from agent_core.sandbox.win32 import Win32

        Win32().enter_job(policy["memory"], policy["processes"])
        return
    import resource

    limits = {
        resource.RLIMIT_AS: policy["memory"],
        resource.RLIMIT_FSIZE: policy["disk"],
        resource.RLIMIT_NOFILE: MOST_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        # It is lower already, or macOS will not limit address space. `Watchdog` covers that.
        with suppress(ValueError):
            resource.setrlimit(kind, (most, most))
    if policy.get("seccomp"):
        _restrict_kernel_access(policy)


def allow_cpu_for(seconds: float) -> None:
    """If Deskhand is killed during a call, this still ends code that spins in a native loop."""
    if sys.platform != "win32":
        import resource

        most = int(sum(os.times()[:2]) + CPU_SECONDS_PER_SECOND * seconds) + 10
        with suppress(ValueError):
            hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
            resource.setrlimit(resource.RLIMIT_CPU, (most, hard))


def _let_folders_inherit_access() -> None:
    """On Windows, mode 0o700, which `tempfile` asks for, shuts the container out of its own folder.

    Python ignores every other mode there. See https://github.com/python/cpython/issues/134587.
    """
    make = os.mkdir

    def mkdir(path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
        make(path, dir_fd=dir_fd)

    os.mkdir = mkdir


def _restrict_kernel_access(policy: dict[str, Any]) -> None:
    from agent_core.sandbox import landlock, seccomp

    # Both bind only this thread and later ones, and the code could take over any other.
    if len(os.listdir("/proc/self/task")) != 1:  # noqa: PTH208
        raise SystemExit("another thread is already running")
    seccomp.give_up_privileges()
    signals_contained = True
    if readable := policy.get("landlock"):
        version = landlock.restrict([*readable, policy["inputs"]], policy["writable"])
        signals_contained = version >= landlock.SCOPES_SINCE
    seccomp.install(seccomp.program(os.uname().machine, signals_contained=signals_contained))
