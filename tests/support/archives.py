"""The Wayback Machine and Wikipedia, answering and failing as the real ones do."""

import re

from tests.support.internet import PROSE, article, send_json


class Wayback:
    hosts = ("archive.org", "web.archive.org")

    def __init__(self, address, copies, index_up=True):
        """`copies` maps a 14-digit time to the page as it was then."""
        self.address, self.copies, self.index_up = address, copies, index_up
        self.throttled = set()
        """Paths that answer 429. Each endpoint has its own limit."""

    def handle(self, request):
        path, query = request.visit.path, request.visit.query
        stamps = sorted(self.copies) if query.get("url") == self.address else []
        if path in self.throttled:
            return request.reply(429, "<h1>429 Too Many Requests</h1>", content_type="text/html")
        if path == "/wayback/available":
            wanted = int(query.get("timestamp", "9").ljust(14, "0"))
            stamp = min(stamps, key=lambda stamp: abs(int(stamp) - wanted), default=None)
            url = f"http://web.archive.org/web/{stamp}/{self.address}"
            closest = {"available": True, "url": url, "timestamp": stamp, "status": "200"}
            return send_json(request, {"archived_snapshots": {"closest": closest} if stamp else {}})
        if path == "/cdx/search/cdx":
            if not self.index_up:
                return request.reply(504, "<h1>Gateway Time-out</h1>", content_type="text/html")
            rows = [[stamp] for stamp in stamps if stamp <= query.get("to", "9")][-1:]
            return send_json(request, [["timestamp"], *rows] if rows else [])
        stamp, raw = re.match(r"/web/(\d{14})(id_)?/", path).groups()
        toolbar = "" if raw else "<p>Wayback toolbar</p>"
        return request.reply(200, toolbar + self.copies[stamp], content_type="text/html")


class Wikipedia:
    hosts = ("en.wikipedia.org", "commons.wikimedia.org", "www.wikidata.org")

    def __init__(self, title, revisions):
        """`revisions` maps a time to the text."""
        self.title, self.revisions = title, list(revisions.items())
        self.failing = set()
        self.throttles = 0
        self.needs_contact = False
        """Without a contact, some callers get a low limit and others are refused."""

    def handle(self, request):
        query = request.visit.query
        about = r".*(@|https?://).*" if self.needs_contact else ".+"
        if not re.match(rf"\w+/[\d.]+ \({about}\)", request.headers["User-Agent"]):
            return request.reply(403, "Please set a user-agent", content_type="text/plain")
        if request.visit.path != "/w/api.php":
            return request.reply(200, article(self.revisions[-1][1]), content_type="text/html")
        if self.throttles:
            self.throttles -= 1
            return request.reply(429, "Too many requests", {"Retry-After": 1}, "text/plain")
        if query["action"] in self.failing or query.get("formatversion") != "2":
            return send_json(request, {"error": {"code": "internal", "info": "A database error."}})
        if query["action"] == "parse":
            text = self.revisions[int(query["oldid"]) - 100][1]
            drawn = f'<div><p>{text}</p><p>{PROSE} <a href="/wiki/Ship">Ships</a></p></div>'
            return send_json(request, {"parse": {"title": self.title, "text": drawn}})
        if query["titles"] != self.title:
            return send_json(
                request, {"query": {"pages": [{"title": query["titles"], "missing": True}]}}
            )
        older = [
            {"revid": number, "timestamp": at, "slots": {"main": {"content": f"'''{text}'''"}}}
            for number, (at, text) in enumerate(self.revisions, 100)
            if query["rvdir"] == "older" and at <= query["rvstart"]
        ]
        page = {"pageid": 7, "title": self.title} | ({"revisions": older[-1:]} if older else {})
        return send_json(request, {"query": {"pages": [page]}})
