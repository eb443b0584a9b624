"""The Windows calls behind a job object and an AppContainer."""

import ctypes
import subprocess
from ctypes import Structure, byref, c_int32, c_int64, c_size_t, c_uint16, c_uint32, c_void_p
from typing import Any

ALREADY_EXISTS = 0x800700B7
EXTENDED_LIMITS, UI_RESTRICTIONS = 9, 4
LIMIT_PROCESSES, LIMIT_JOB_MEMORY, NO_CRASH_DIALOG, KILL_ON_CLOSE = 0x8, 0x200, 0x400, 0x2000
NO_CLIPBOARD_OR_DESKTOP = 0xFF
SECURITY_CAPABILITIES = 0x00020009
EXTENDED_STARTUP_INFO, NO_WINDOW = 0x00080000, 0x08000000
USE_STANDARD_HANDLES, INHERIT = 0x100, 1
STANDARD_HANDLES = (-10, -11, -12)
THIS_PROCESS, FOR_EVER = -1, 0xFFFFFFFF


class JobLimits(Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
        ("io_counters", c_int64 * 6),
        ("process_memory", c_size_t),
        ("job_memory", c_size_t),
        ("peaks", c_size_t * 2),
    )


class Capabilities(Structure):
    """SECURITY_CAPABILITIES"""

    _fields_ = (("sid", c_void_p), ("list", c_void_p), ("count", c_uint32), ("reserved", c_uint32))


class StartupInfo(Structure):
    """STARTUPINFOEXW"""

    _fields_ = (
        ("size", c_uint32),
        ("texts", c_void_p * 3),
        ("geometry", c_uint32 * 7),
        ("flags", c_uint32),
        ("show", c_uint16 * 2),
        ("reserved", c_void_p),
        ("handles", c_void_p * 3),
        ("attributes", c_void_p),
    )


class ProcessInfo(Structure):
    """PROCESS_INFORMATION"""

    _fields_ = (("process", c_void_p), ("thread", c_void_p), ("ids", c_uint32 * 2))


class Win32:
    def __init__(self, libraries: Any = None) -> None:
        self._dll = libraries or vars(ctypes)["windll"]
        self._kernel = self._dll.kernel32
        self._kernel.CreateJobObjectW.restype = self._kernel.GetStdHandle.restype = c_void_p

    def enter_job(self, memory: int, processes: int) -> None:
        """Limit this process and all that it starts. They end when it does, with the handle."""
        job = c_void_p(self._call("CreateJobObjectW", None, None))
        flags = LIMIT_PROCESSES | LIMIT_JOB_MEMORY | NO_CRASH_DIALOG | KILL_ON_CLOSE
        limits = JobLimits(flags=flags, processes=processes, job_memory=memory)
        desktop = c_uint32(NO_CLIPBOARD_OR_DESKTOP)
        for kind, value in ((EXTENDED_LIMITS, limits), (UI_RESTRICTIONS, desktop)):
            self._call("SetInformationJobObject", job, kind, byref(value), ctypes.sizeof(value))
        self._call("AssignProcessToJobObject", job, c_void_p(THIS_PROCESS))

    def container(self, name: str) -> tuple[c_void_p, str]:
        """The identifier of the AppContainer `name`, made if need be, and the same as text."""
        sid, text, userenv = c_void_p(), ctypes.c_wchar_p(), self._dll.userenv
        result = userenv.CreateAppContainerProfile(name, name, name, None, 0, byref(sid))
        if result & 0xFFFFFFFF == ALREADY_EXISTS:
            result = userenv.DeriveAppContainerSidFromAppContainerName(name, byref(sid))
        if result or not self._dll.advapi32.ConvertSidToStringSidW(sid, byref(text)):
            raise SystemExit(f"Windows would not make an AppContainer ({result & 0xFFFFFFFF:#x})")
        return sid, text.value or ""

    def run_in_container(self, sid: c_void_p, command: list[str]) -> int:
        """Run `command` on our own standard streams, with no capability and so no network."""
        size = c_size_t()
        self._kernel.InitializeProcThreadAttributeList(None, 1, 0, byref(size))  # asks the size
        attributes = ctypes.create_string_buffer(size.value)
        self._call("InitializeProcThreadAttributeList", attributes, 1, 0, byref(size))
        capabilities = Capabilities(sid=sid)
        self._call(
            "UpdateProcThreadAttribute",
            *(attributes, 0, c_size_t(SECURITY_CAPABILITIES), byref(capabilities)),
            *(c_size_t(ctypes.sizeof(capabilities)), None, None),
        )
        startup = StartupInfo(size=ctypes.sizeof(StartupInfo), flags=USE_STANDARD_HANDLES)
        startup.attributes = ctypes.addressof(attributes)
        for place, which in enumerate(STANDARD_HANDLES):
            handle = startup.handles[place] = self._call("GetStdHandle", c_int32(which))
            self._call("SetHandleInformation", c_void_p(handle), INHERIT, INHERIT)
        line = ctypes.create_unicode_buffer(subprocess.list2cmdline(command))
        started, exit_code = ProcessInfo(), c_uint32()
        self._call(
            "CreateProcessW",
            *(command[0], line, None, None, True, EXTENDED_STARTUP_INFO | NO_WINDOW),
            *(None, None, byref(startup), byref(started)),
        )
        self._kernel.WaitForSingleObject(c_void_p(started.process), c_uint32(FOR_EVER))
        self._call("GetExitCodeProcess", c_void_p(started.process), byref(exit_code))
        return exit_code.value

    def _call(self, function: str, *arguments: Any) -> int:
        result: int = getattr(self._kernel, function)(*arguments)
        if not result:
            raise SystemExit(f"{function} failed with Windows error {self._kernel.GetLastError()}")
        return result
