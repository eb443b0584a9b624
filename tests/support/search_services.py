"""Search engines, answering and failing as the real ones do."""

import json
from urllib.parse import parse_qsl

from tests.support.internet import send_json

HITS = (("Port of Kiel", "https://kiel.example/port", "Ships & figures"),)


class PublicEngines:
    """What ddgs asks. Only DuckDuckGo has results; a throttled engine answers 202, 403 or 429."""

    hosts = (
        *("html.duckduckgo.com", "search.brave.com", "www.mojeek.com", "www.startpage.com"),
        *("search.yahoo.com", "en.wikipedia.org", "grokipedia.com"),
    )

    def __init__(self, hits=HITS, throttled=()):
        self.hits = hits
        self.throttled = throttled
        self.queries = []

    def handle(self, request):
        host = request.visit.host
        if host == "en.wikipedia.org":
            return send_json(request, ["", [], [], []])
        if host == "grokipedia.com":
            return send_json(request, {"results": []})
        if host in self.throttled:
            status = {"html.duckduckgo.com": 202, "search.brave.com": 429}.get(host, 403)
            return request.reply(status, "<html>Slow down</html>", content_type="text/html")
        items = ""
        if host == "html.duckduckgo.com":
            self.queries.append(dict(parse_qsl(request.body.decode()))["q"])
            item = '<div class="body"><h2>{}</h2><a href="{}">{}</a></div>'
            items = "".join(item.format(*hit) for hit in self.hits)
        return request.reply(200, f"<html><body>{items}</body></html>", content_type="text/html")


class Tavily:
    hosts = ("api.tavily.com",)
    key = "tvly-dummy-key"

    def __init__(self, status=200):
        self.status = status

    def handle(self, request):
        right_key = request.headers.get("Authorization") == f"Bearer {self.key}"
        if (status := self.status if right_key else 401) != 200:
            return send_json(request, {"detail": {"error": "Not now."}}, status)
        query = json.loads(request.body)["query"]
        hit = {"title": "By Tavily", "url": "https://t.example/", "content": query, "score": 0.9}
        return send_json(request, {"results": [hit]})


class Brave:
    hosts = ("api.search.brave.com",)
    key = "brave-dummy-key"

    def __init__(self, per_second=1, empty=False):
        """The free plan allows one request a second."""
        self.per_second = per_second
        self.empty = empty
        self.month_used_up = False
        self.refused = 0
        self._times = []

    def handle(self, request):
        query = request.visit.query
        too_much = len(query["q"]) > 400 or len(query["q"].split()) > 50 or int(query["count"]) > 20
        wrong = too_much or request.headers.get("X-Subscription-Token") != self.key
        if wrong:
            return send_json(request, {"type": "ErrorResponse", "error": {"status": 422}}, 422)
        limits = {"X-RateLimit-Limit": f"{self.per_second}, 2000"}
        self._times.append(request.visit.at)
        too_fast = sum(at > request.visit.at - 1 for at in self._times) > self.per_second
        if too_fast or self.month_used_up:
            self.refused += 1
            error = {"status": 429, "code": "RATE_LIMITED" if too_fast else "QUOTA_LIMITED"}
            return send_json(request, {"type": "ErrorResponse", "error": error}, 429, limits)
        snippet = "<strong>Ships</strong> &amp; ports"
        hit = {"title": "By Brave", "url": "https://b.example/", "description": snippet}
        results = {} if self.empty else {"web": {"results": [hit]}}
        return send_json(request, {"type": "search"} | results, headers=limits)


class Searxng:
    hosts = ("searx.lan",)
    url = "http://searx.lan"

    def __init__(self, allows_json=True, engines_down=False):
        self.allows_json = allows_json
        self.engines_down = engines_down

    def handle(self, request):
        if request.visit.query.get("format") != "json" or not self.allows_json:
            return request.reply(403, "<h1>Forbidden</h1>", content_type="text/html")
        if self.engines_down:
            return send_json(
                request, {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}
            )
        hit = {"title": "By SearXNG", "url": "https://s.example/", "content": "Ships"}
        return send_json(request, {"results": [hit], "unresponsive_engines": []})
