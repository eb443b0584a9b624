"""arXiv and Crossref, answering and failing as the real ones do."""

import re
from xml.sax.saxutils import escape

from tests.support.internet import send_json

FEED = (
    '<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom" '
    'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">'
    "<opensearch:totalResults>{}</opensearch:totalResults>{}</feed>"
)


class Arxiv:
    hosts = ("export.arxiv.org",)

    def __init__(self, papers, mishaps=()):
        """`papers` are titles and days. Requests meet the `mishaps` in turn: "empty", a status."""
        self.papers = papers
        self.mishaps = list(mishaps)

    def handle(self, request):
        query = request.visit.query
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap == 429:
            return request.reply(429, "Rate exceeded.", content_type="text/plain")
        if mishap == 406:
            return request.reply(406, "", content_type="text/plain")
        if query["search_query"].count("(") != query["search_query"].count(")"):
            error = (
                "<entry><id>http://arxiv.org/api/errors#malformed</id><title>Error</title>"
                "<summary>unbalanced parentheses</summary></entry>"
            )
            return request.reply(400, FEED.format(1, error), content_type="application/atom+xml")
        words = re.findall(r"(?:all|ti):(\w+)", query["search_query"].lower())
        days = re.search(r"submittedDate:\[(\d{12}) TO (\d{12})\]", query["search_query"])
        found = [
            (number, title, day)
            for number, (title, day) in enumerate(self.papers)
            if all(word in title.lower() for word in words)
            and (not days or days[1] <= day.replace("-", "") + "1200" <= days[2])
        ]
        page = found[int(query["start"]) :][: min(int(query["max_results"]), 2000)]
        entries = "".join(
            f"<entry><id>http://arxiv.org/abs/2401.{number:05}v1</id>"
            f"<title>{escape(title)}\n </title>"
            f"<published>{day}T12:00:00Z</published><updated>{day}T12:00:00Z</updated>"
            "<summary> We study\n ships.</summary><author><name>A. Author</name></author>"
            '<category term="cs.AI"/></entry>'
            for number, title, day in ([] if mishap else page)
        )
        return request.reply(
            200, FEED.format(len(found), entries), content_type="application/atom+xml"
        )


class Crossref:
    hosts = ("api.crossref.org",)

    def __init__(self, journals, works):
        """`journals` are titles and ISSNs; `works` are titles, days, an ISSN and a type."""
        self.journals = [{"title": t, "publisher": "A Press", "ISSN": i} for t, i in journals]
        self.works = works
        self.throttled = 0
        self._times = []

    def handle(self, request):
        path, query = request.visit.path, request.visit.query
        single = path.count("/") > 1
        limit = ((1, 3), (5, 10))[single]["mailto" in query]
        headers = {"x-rate-limit-limit": limit, "x-rate-limit-interval": "1s"}
        self._times.append(request.visit.at)
        if sum(at > request.visit.at - 1 for at in self._times) > limit:
            self.throttled += 1
            return request.reply(429, "", headers)
        if "cursor" in query and query.get("sort") in ("published", "issued"):
            problem = {"type": "sort-criteria-incompatible-with-cursor", "message": "No."}
            return send_json(request, {"status": "failed", "message": [problem]}, 400, headers)
        if int(query.get("rows", 20)) > 1000:
            problem = {"type": "integer-not-valid", "message": "At most 1000."}
            return send_json(request, {"status": "failed", "message": [problem]}, 400, headers)
        if single:
            message = next((j for j in self.journals if path.rpartition("/")[2] in j["ISSN"]), None)
            if message is None:
                return request.reply(404, "Resource not found.", headers, "text/plain")
        else:
            message = self._list(
                self._journals(query) if path == "/journals" else self._works(query), query
            )
        return send_json(request, {"status": "ok", "message": message}, headers=headers)

    def _list(self, items, query):
        cursor = query.get("cursor", "*")
        start = int(query.get("offset", 0) if cursor == "*" else cursor.removeprefix("a+b/="))
        end = start + int(query.get("rows", 20))
        onward = {"next-cursor": f"a+b/={end}"} if "cursor" in query else {}
        return {"total-results": len(items), "items": items[start:end], **onward}

    def _journals(self, query):
        words = set(query["query"].lower().split())
        return [one for one in self.journals if words & set(one["title"].lower().split())]

    def _works(self, query):
        filters = [part.split(":") for part in query.get("filter", "").split(",") if part]
        issns, given = {value for name, value in filters if name == "issn"}, dict(filters)
        return [
            {
                "DOI": f"10.5555/{number}",
                "title": [title],
                "author": [{"given": "Ann", "family": "Author"}, {"name": "The Port Group"}],
                "published": {"date-parts": [list(map(int, day.split("-")))]},
                "type": kind,
            }
            for number, (title, day, issn, kind) in enumerate(self.works)
            if query.get("query.bibliographic", "").lower() in title.lower()
            and (not issns or issn in issns)
            and given.get("from-pub-date", "0") <= day <= given.get("until-pub-date", "9")
            and given.get("type", kind) == kind
        ]
