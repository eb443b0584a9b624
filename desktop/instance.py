"""One window for each profile. A second launch hands its request to the first, and ends."""

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import QDir, QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from agent_core.config.profile import Profile

TIMEOUT_SECONDS = 10
LONGEST_SOCKET_PATH = 100


@dataclass(frozen=True)
class Launch:
    paths: list[str]
    """Absolute, since the two processes have different working folders."""
    quick: bool = False


class Instance(QObject):
    launched = Signal(Launch)

    def __init__(self, profile: Profile) -> None:
        super().__init__()
        with suppress(OSError):
            profile.create()
        self._folder = profile.cache
        self._lock = QLockFile(str(profile.cache / "window.lock"))
        self._lock.setStaleLockTime(0)  # only when its process has gone
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def hand_over(self, launch: Launch) -> bool:
        """False if this process is to open a window: it is the first, or the first is stuck."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self._lock.tryLock(0):
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                return False  # the window says what is wrong with the profile
            if self._send(launch, deadline):
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)  # it is starting, or quitting
        QLocalServer.removeServer(self._address)  # one that a crash left
        self._server.listen(self._address)
        return False

    def close(self) -> None:
        self._server.close()
        self._lock.unlock()

    @property
    def _address(self) -> str:
        path = os.fsencode(self._folder / "window.socket")
        if sys.platform != "win32" and len(path) <= LONGEST_SOCKET_PATH:
            return os.fsdecode(path)
        name = f"deskhand-{hashlib.sha256(path).hexdigest()[:16]}"
        if sys.platform == "win32":
            return name
        return str(Path(os.environ.get("XDG_RUNTIME_DIR") or QDir.tempPath(), name))

    def _send(self, launch: Launch, deadline: float) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._address)
        if not socket.waitForConnected(500):
            return False
        if sys.platform == "win32":  # or the first could only flash in the taskbar
            import ctypes

            ctypes.windll.user32.AllowSetForegroundWindow(-1)
        socket.write(json.dumps(asdict(launch)).encode() + b"\n")
        return socket.waitForReadyRead(max(int((deadline - time.monotonic()) * 1000), 1))

    def _accept(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.readyRead.connect(lambda socket=socket: self._read(socket))
            socket.disconnected.connect(socket.deleteLater)
            self._read(socket)

    def _read(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            launch = Launch(**json.loads(bytes(socket.readLine().data())))
            socket.write(b"\n")
            socket.flush()
            self.launched.emit(launch)
