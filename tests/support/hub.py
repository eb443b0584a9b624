"""A model hub on loopback, which has the same bytes under every name."""

from tests.support.http import LoopbackServer

WEIGHTS = bytes(range(256)) * 40_000


class FakeHub(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.ranges = []
        self.cut_after = None
        self.honours_ranges = True

    def handle(self, request):
        if request.path.startswith("/gated/"):
            return request.reply(403)
        start = int(request.headers.get("Range", "bytes=0-")[6:-1]) * self.honours_ranges
        self.ranges.append(start)
        request.begin(206 if start else 200, {"Content-Length": len(WEIGHTS) - start})
        request.close_connection = True
        return request.wfile.write(WEIGHTS[start:][: self.cut_after])
