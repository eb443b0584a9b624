"""What can't run here is checked up to the system call: Docker, Seatbelt, AppContainer, and the
filter of system calls for other machines and older kernels."""

import ctypes
import errno
import json
import re
import struct
import sys
from pathlib import Path

import pytest

import agent_core
from agent_core.config.sandbox import SandboxSettings
from agent_core.sandbox import appcontainer, seatbelt, seccomp, win32
from agent_core.sandbox.cell import Cell
from agent_core.sandbox.environment import python_paths
from tests.support.sandbox import put_on_path

CHECKOUT = Path(agent_core.__file__).parents[1]
posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")


@pytest.fixture
def cell(home):
    quote = "'" if sys.platform == "win32" else '"'
    return Cell.create(
        home / f"odd {quote}name{quote}, (here)", SandboxSettings(memory_mb=512, processes=8)
    )


def launched(module, backend, cell, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy")
    monkeypatch.setattr(module, "spawn", lambda words, env, cwd: (words, env))
    words, env = backend.launch(cell, ["python", "helper"])
    assert "sk-dummy" not in str(env)
    return words


@posix
async def test_docker_is_asked_for_a_closed_container_and_to_remove_it(bench, home, monkeypatch):
    script = f"""
print(json.dumps(sys.argv[1:]), file=open({str(home / "calls")!r}, "a"))
sys.exit("docker: No such image: deskhand-sandbox\\n\\nRun 'docker run --help' for more")
"""
    put_on_path(home / "bin", monkeypatch, "docker", script)
    bench.set(backend="docker")
    health = await bench.sandbox.check(bench.settings)
    bench.sandbox.close()
    assert health.backend is None
    assert "No such image: deskhand-sandbox" in health.detail

    run, remove = map(json.loads, (home / "calls").read_text().splitlines())
    closed = {"--read-only", "--cap-drop=ALL", "--network=none", "--security-opt=no-new-privileges"}
    assert closed | {"--pull=never", "--memory=4096m", "--env=https_proxy="} <= set(run)
    assert "--tmpfs=/tmp:rw,nosuid,nodev,mode=1777,size=1024m" in run
    [mount] = [word for word in run if word.startswith(("--mount", "--volume"))]
    assert mount.endswith('/inputs",target=/inputs,readonly')
    assert remove[:2] == ["rm", "--force"]
    assert f"--name={remove[2]}" in run


def test_seatbelt_denies_by_default_and_takes_paths_as_parameters(cell, monkeypatch):
    program, _, profile, *rest = launched(seatbelt, seatbelt.Seatbelt(), cell, monkeypatch)
    parameters = dict(word[2:].split("=", 1) for word in rest[: rest.index("--")])
    assert program == "/usr/bin/sandbox-exec"
    assert profile.startswith("(version 1)\n(deny default)")
    assert profile.count("(") == profile.count(")")
    assert not re.search("network|mach-lookup|odd", profile)
    assert set(re.findall(r'param "(\w+)"', profile)) == set(parameters)
    assert re.findall(r"file-write\* (.*)\)", profile) == ['(subpath (param "WRITABLE"))']
    assert parameters["WRITABLE"] == str(cell.writable)
    assert not any((cell.folder / "canary").is_relative_to(path) for path in parameters.values())


class FakeWindows:
    """Records each call, and answers as the documentation says."""

    def __init__(self):
        self.calls = {}
        self.kernel32 = self.userenv = self.advapi32 = self

    def __getattr__(self, name):
        def function(*arguments):
            values = [getattr(argument, "_obj", argument) for argument in arguments]
            self.calls.setdefault(name, []).append(values)
            match name:
                case "CreateAppContainerProfile":
                    return ctypes.c_int32(0x800700B7).value
                case "DeriveAppContainerSidFromAppContainerName":
                    values[1].value = 0x51D
                    return 0
                case "ConvertSidToStringSidW":
                    values[1].value = "S-1-15-2-7"
                case "InitializeProcThreadAttributeList":
                    values[3].value = 48
                    return int(values[0] is not None)
                case "GetStdHandle":
                    return -values[0].value
                case "GetExitCodeProcess":
                    values[1].value = 7
            return 1

        return function


def test_windows_starts_python_in_a_job_and_a_container_without_capabilities(cell, monkeypatch):
    policy = json.loads(launched(appcontainer, appcontainer.AppContainer(), cell, monkeypatch)[-1])
    grants, windows = [], FakeWindows()
    monkeypatch.setattr(appcontainer, "_icacls", lambda *words: grants.append(words))
    assert appcontainer.run_contained(policy, win32.Win32(windows)) == 7

    calls, order = windows.calls, list(windows.calls)
    assert order.index("AssignProcessToJobObject") < order.index("CreateProcessW")
    _, kind, limits, size = calls["SetInformationJobObject"][0]
    assert (kind, size, limits.job_memory, limits.processes) == (9, 144, 512 * 2**20, 8)
    assert limits.flags & 0x2208 == 0x2208
    _, _, attribute, capabilities, size, *_ = calls["UpdateProcThreadAttribute"][0]
    assert (attribute.value, size.value) == (0x20009, 24)
    assert (capabilities.sid, capabilities.count) == (0x51D, 0)
    _, line, _, _, inherit, flags, _, _, startup, _ = calls["CreateProcessW"][0]
    assert line.value.startswith("python helper ")
    assert inherit
    assert flags & 0x80000
    assert (startup.size, list(startup.handles)) == (112, [10, 11, 12])
    assert [words[0] for words in grants if not words[2].endswith("RX")] == [str(cell.writable)]

    grants.clear()
    appcontainer.run_contained(policy, win32.Win32(windows))
    assert [words[0] for words in grants] == [str(cell.inputs), str(cell.writable)]


def test_of_a_checkout_only_the_core_is_shown(monkeypatch, home):
    assert not any((CHECKOUT / "pyproject.toml").is_relative_to(path) for path in python_paths())
    (home / "app/_internal").mkdir(parents=True)
    (home / "app/deskhand").touch()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "_MEIPASS", str(home / "app/_internal"), raising=False)
    monkeypatch.setattr(sys, "executable", str(home / "app/deskhand"))
    assert python_paths() == [home / "app/_internal", home / "app/deskhand"]


def verdict(program, audit_number, number, *arguments):
    """Run the filter as the kernel would. None means that the call is allowed."""
    data = struct.pack("<II8x6Q", number, audit_number, *arguments, *[0] * (6 - len(arguments)))
    steps, place, value = list(struct.iter_unpack("=HBBI", program)), 0, 0
    while True:
        operation, yes, no, constant = steps[place]
        place += 1
        match operation:
            case 0x20:
                [value] = struct.unpack_from("<I", data, constant)
            case 0x54:
                value &= constant
            case 0x15:
                place += yes if value == constant else no
            case 0x35:
                place += yes if value >= constant else no
            case 0x06:
                return {0x7FFF0000: None, 0x80000000: "killed"}.get(constant, constant & 0xFFFF)


@pytest.mark.parametrize("machine", seccomp.MACHINES)
def test_the_filter_makes_up_for_what_an_old_landlock_lacks(machine):
    program = seccomp.program(machine, signals_contained=False)
    audit_number, column = seccomp.MACHINES[machine]

    def judged(name, *arguments):
        return verdict(program, audit_number, seccomp.NUMBERS[name][column], *arguments)

    for refused in (["socket"], ["keyctl"], ["truncate"], ["kill", 4242], ["openat", 0, 0, 0o1000]):
        assert judged(*refused) == errno.EPERM
    for allowed in (["kill", 0], ["openat", 0, 0, 0o1101], ["clone", 17], ["ioctl", 0, 0x5451]):
        assert judged(*allowed) is None
    assert judged("clone", 0x10000011) == errno.EPERM
    assert verdict(program, audit_number, 425) == errno.ENOSYS  # io_uring
    assert verdict(program, 0x40000003, 1) == "killed"  # a 32-bit call
