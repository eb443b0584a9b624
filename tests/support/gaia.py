"""A stand-in for the gated data set: its layout, with tasks of our own."""

import io
from urllib.parse import unquote

from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from tests.support.http import LoopbackServer

TOKEN = "hf_made_up_token"
PREFIX = "/datasets/gaia-benchmark/GAIA/resolve/main/"


def parquet(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {n: Array([str(row.get(n, "")) for row in rows], DataType.string()) for n in names}
    write_parquet(Table.from_pydict(columns), buffer := io.BytesIO(), compression="snappy")
    return buffer.getvalue()


class Storage(LoopbackServer):
    def __init__(self, files):
        super().__init__()
        self.files = files
        self.asked = {}

    def handle(self, request):
        name = unquote(request.path[1:])
        self.asked[name] = request.headers.get("Authorization")
        request.reply(200 if name in self.files else 404, self.files.get(name, b""))


class GatedHub(LoopbackServer):
    """Like the real one, it sends those who may pass on to another host."""

    def __init__(self, storage):
        super().__init__()
        self.storage = storage

    def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return request.reply(401, "{}", {"X-Error-Code": "GatedRepo"})
        address = f"{self.storage.url}/{request.path.removeprefix(PREFIX)}"
        return request.reply(302, headers={"Location": address})
