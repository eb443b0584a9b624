"""A filter of Linux system calls, which closes what rules about files leave open.

It is a classic BPF program; see seccomp(2).
"""

import ctypes
import errno
import os
import struct

# For each machine: its audit number, and its column in the table below.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}

# fmt: off
NUMBERS = {
    "add_key": (248, 217), "bind": (49, 200), "bpf": (321, 280), "chmod": (90, None),
    "chown": (92, None), "clone": (56, 220), "connect": (42, 203), "fallocate": (285, 47),
    "fanotify_init": (300, 262), "fchmod": (91, 52), "fchmodat": (268, 53), "fchown": (93, 55),
    "fchownat": (260, 54), "fcntl": (72, 25), "fremovexattr": (199, 16), "fsetxattr": (190, 7),
    "futimesat": (261, None), "getxattr": (191, 8), "inotify_add_watch": (254, 27),
    "ioctl": (16, 29), "ioprio_set": (251, 30), "keyctl": (250, 219), "kill": (62, 129),
    "lchown": (94, None), "lgetxattr": (192, 9), "listxattr": (194, 11), "llistxattr": (195, 12),
    "lremovexattr": (198, 15), "lsetxattr": (189, 6), "memfd_create": (319, 279),
    "mq_open": (240, 180), "mq_unlink": (241, 181), "msgctl": (71, 187), "msgget": (68, 186),
    "msgrcv": (70, 188), "msgsnd": (69, 189), "open": (2, None), "openat": (257, 56),
    "perf_event_open": (298, 241), "prlimit64": (302, 261), "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271), "ptrace": (101, 117), "removexattr": (197, 14),
    "request_key": (249, 218), "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "sched_setaffinity": (203, 122), "sched_setattr": (314, 274), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "semctl": (66, 191), "semget": (64, 190),
    "semop": (65, 193), "semtimedop": (220, 192), "setns": (308, 268), "setpgid": (109, 154),
    "setpriority": (141, 140), "setsid": (112, 157), "setxattr": (188, 5), "shmat": (30, 196),
    "shmctl": (31, 195), "shmget": (29, 194), "socket": (41, 198), "socketpair": (53, 199),
    "syslog": (103, 116), "tgkill": (234, 131), "tkill": (200, 130), "truncate": (76, 45),
    "unshare": (272, 97), "userfaultfd": (323, 282), "utime": (132, None),
    "utimensat": (280, 88), "utimes": (235, None),
}
# fmt: on

# Calls from here on (io_uring, clone3, openat2, and whatever is added in future) seem not to
# exist, and libraries fall back on the older ones that this filter understands.
FIRST_NEW_CALL = 424

REFUSED = (
    *("socket", "connect", "bind"),
    *("add_key", "keyctl", "request_key"),
    *("ptrace", "process_vm_readv", "process_vm_writev", "setpriority", "ioprio_set"),
    *("bpf", "perf_event_open", "userfaultfd", "syslog", "setns", "unshare"),
    *("inotify_add_watch", "fanotify_init", "memfd_create", "mq_open", "mq_unlink"),
    *("msgctl", "msgget", "msgrcv", "msgsnd", "shmat", "shmctl", "shmget"),
    *("semctl", "semget", "semop", "semtimedop"),
    *("chown", "fchown", "fchownat", "lchown", "truncate", "utime", "utimes", "futimesat"),
)
UNSUPPORTED = (
    *("getxattr", "lgetxattr", "listxattr", "llistxattr", "setxattr", "lsetxattr", "fsetxattr"),
    *("removexattr", "lremovexattr", "fremovexattr", "fallocate"),
)
# These succeed and do nothing. Copying a file still works, and no process leaves the group.
IGNORED = ("chmod", "fchmod", "fchmodat", "setsid", "setpgid")
ONLY_ON_ITSELF = (
    *("prlimit64", "sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)
SIGNALS = ("tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")

CLONE_NEWUSER = 0x10000000
SOCKET_KIND, STREAM = 0xF, 1
SET_SIGNAL_OWNER = (8, 15)
# FIONREAD, FIONBIO, FIONCLEX and FIOCLEX
PLAIN_IOCTLS = (0x541B, 0x5421, 0x5450, 0x5451)
ACCESS_AND_TRUNCATE, TRUNCATE = 0o1003, 0o1000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL_WITH, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_REFUSE, _IGNORE = _FAIL_WITH | errno.EPERM, _FAIL_WITH
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16
_SET_SECCOMP, _FILTER_MODE, _SET_NO_NEW_PRIVS = 22, 2, 38
_CAPABILITIES_VERSION = 0x20080522

Instructions = list[bytes]


def program(machine: str, *, signals_contained: bool) -> bytes:
    """Unless signals are contained by other means, only the helper's own group can be sent one."""
    if machine not in MACHINES:
        raise SystemExit(f"there is no filter of system calls for {machine}")
    audit_number, column = MACHINES[machine]
    steps = [
        *(_step(_LOAD, _MACHINE_AT), _step(_IF_EQUAL, audit_number, yes=1), _step(_RETURN, _KILL)),
        _step(_LOAD, _NUMBER_AT),
        _step(_IF_AT_LEAST, FIRST_NEW_CALL, no=1),
        _step(_RETURN, _FAIL_WITH | errno.ENOSYS),
    ]
    for name, rule in _rules(signals_contained).items():
        if (number := NUMBERS[name][column]) is not None:
            steps += [_step(_IF_EQUAL, number, no=len(rule)), *rule]
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def install(instructions: bytes) -> None:
    buffer = ctypes.create_string_buffer(instructions)
    header = struct.pack("HP", len(instructions) // 8, ctypes.addressof(buffer))
    libc_call("prctl", _SET_SECCOMP, _FILTER_MODE, header, 0, 0)


def give_up_privileges() -> None:
    """Root's too, and any that running a program could bring."""
    libc_call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc_call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))


def libc_call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(one) if isinstance(one, int) else one for one in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), function)
    return result


def _rules(signals_contained: bool) -> dict[str, Instructions]:
    rules = {
        **{name: [_step(_RETURN, _REFUSE)] for name in REFUSED},
        **{name: [_step(_RETURN, _FAIL_WITH | errno.ENOTSUP)] for name in UNSUPPORTED},
        **{name: [_step(_RETURN, _IGNORE)] for name in IGNORED},
        **{name: _if_argument(0, [0], _ALLOW, _REFUSE) for name in ONLY_ON_ITSELF},
        "clone": _if_argument(0, [0], _ALLOW, _REFUSE, mask=CLONE_NEWUSER),
        # A datagram socket could send to any address, even one made as half of a pair.
        "socketpair": _if_argument(1, [STREAM], _ALLOW, _REFUSE, mask=SOCKET_KIND),
        "ioctl": _if_argument(1, [*PLAIN_IOCTLS], _ALLOW, _FAIL_WITH | errno.ENOTTY),
        "fcntl": _if_argument(1, [*SET_SIGNAL_OWNER], _REFUSE, _ALLOW),
        # Before its third version, Landlock let a file opened for reading be emptied.
        "open": _if_argument(1, [TRUNCATE], _REFUSE, _ALLOW, mask=ACCESS_AND_TRUNCATE),
        "openat": _if_argument(2, [TRUNCATE], _REFUSE, _ALLOW, mask=ACCESS_AND_TRUNCATE),
        # `Path.touch` passes no times, and makes the file only if this fails.
        "utimensat": _if_argument(2, [0], _REFUSE, _IGNORE),
    }
    if not signals_contained:
        rules |= {name: [_step(_RETURN, _REFUSE)] for name in SIGNALS}
        rules["kill"] = _if_argument(0, [0], _ALLOW, _REFUSE)
    return rules


def _if_argument(
    index: int, among: list[int], then: int, otherwise: int, mask: int = 0xFFFFFFFF
) -> Instructions:
    """Judge a call by the low half of one argument."""
    return [
        _step(_LOAD, _ARGUMENTS_AT + 8 * index),
        _step(_AND, mask),
        *(_step(_IF_EQUAL, value, yes=len(among) - place) for place, value in enumerate(among)),
        _step(_RETURN, otherwise),
        _step(_RETURN, then),
    ]


def _step(operation: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    """`yes` and `no` are how many instructions a test skips."""
    return struct.pack("=HBBI", operation, yes, no, value)
