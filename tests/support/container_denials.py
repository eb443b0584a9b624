"""Run as a script: a helper, under two of the denials that an AppContainer puts on it.

It may not open the null device. Nor may it use a folder made with mode 0o700, to which Python on
Windows gives an access list that leaves the container out.
"""

import errno
import os
import runpy
import sys

private = set()


def deny(event, arguments):
    if event in ("open", "os.mkdir", "os.scandir") and isinstance(arguments[0], str | os.PathLike):
        path = os.path.abspath(arguments[0])
        if path == os.path.abspath(os.devnull) or f"{path}{os.sep}".startswith(tuple(private)):
            raise PermissionError(errno.EACCES, "Access is denied", path)
        if event == "os.mkdir" and arguments[1] == 0o700:
            private.add(f"{path}{os.sep}")


if __name__ == "__main__":
    sys.addaudithook(deny)
    runpy.run_module("agent_core.workers", run_name="__main__")
