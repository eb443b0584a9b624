"""MCP servers for tests, as entries of `mcpServers`."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

SCRIPT = str(Path(__file__).with_name("mcp_server.py"))
TIME = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
BENCH = {"command": sys.executable, "args": ["-P", SCRIPT]}


def program(code):
    return {"command": sys.executable, "args": ["-c", code]}


def pasted(**servers):
    return json.dumps({"mcpServers": servers})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def over_http(port, token):
    process = subprocess.Popen([sys.executable, "-P", SCRIPT, str(port), token])
    try:
        while process.poll() is None and not psutil.Process(process.pid).net_connections():
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        process.kill()
        process.wait()


def all_end(pids, seconds=10):
    def is_alive(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + seconds
    while any(map(is_alive, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(is_alive, pids))
