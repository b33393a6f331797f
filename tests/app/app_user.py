"""A user of the app without a browser: it sends what the page's script would, and reads the HTML that comes back."""

import json
import random
import re
from html import unescape
from html.parser import HTMLParser
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


class _Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append(dict(attrs, tag=tag, text=""))

    def handle_data(self, data):
        if self.found:
            self.found[-1]["text"] = self.found[-1]["text"] or data.strip()


class User:
    def __init__(self, served):
        self.served, self.bench, self.address = served, served.bench, urlsplit(served.address)
        self.visit("data")

    def request(self, method, path, body=None, headers=None):
        connection = HTTPConnection(self.address.netloc, timeout=120)
        try:
            connection.request(method, path if path.startswith("/") else self.address.path + path, body, headers or {})
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def _show(self, method, path, body=None, wait=True):
        response, content = self.request(method, path, body)
        assert response.status == 200
        self.screen, self.html = response.getheader("X-Screen") or self.screen, content.decode()
        while wait and self.is_busy:
            self.poll()
        assert "cnasql failed here" not in self.html
        return self

    @property
    def is_busy(self):
        return "data-busy" in self.element("frame")

    def poll(self):
        self.html = self.request("GET", self.screen, headers={"X-Cnasql": "poll"})[1].decode()

    def visit(self, screen, wait=True):
        self.screen = screen
        return self._show("GET", screen, wait=wait)

    def act(self, action, place="", gesture=None, wait=True, **arguments):
        order = {"action": action, "arguments": arguments, "place": place, "gesture": gesture}
        return self._show("POST", self.screen, json.dumps(order), wait)

    def set(self, **options):
        return self.act("set_options", values=options)

    def use(self, control, **values):
        """Click a button or a link, or give a field its `value`. It is found by its id or by its text."""
        element = self.element(control)
        if element["tag"] == "a":
            return self.visit(element["href"])
        order = {"action": element["data-act"], "arguments": json.loads(element["data-arguments"]) | values}
        return self._show("POST", self.screen, json.dumps(order | {"place": element.get("id", "")}))

    def upload(self, name, content):
        return self._show("PUT", f"start?name={quote(name)}", content)

    def download(self, kind):
        if self.element(f"get-{kind}")["tag"] == "button":
            self.use(f"get-{kind}")
        assert "href" in self.element(f"get-{kind}"), self.text
        return self.request("GET", self.element(f"get-{kind}")["href"])[1]

    @property
    def elements(self):
        return _Elements(self.html).found

    def element(self, wanted):
        for element in self.elements:
            is_control = "data-act" in element or "href" in element
            if wanted == element.get("id") or (is_control and wanted in (element["text"], element.get("aria-label"))):
                return element
        raise AssertionError(f"No {wanted!r} in: {self.text}")

    @property
    def text(self):
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", self.html)).split())

    @property
    def models(self):
        listed = self.html.partition('id="rivals"')[0]
        return [element["data-formula"] for element in _Elements(listed).found if "data-formula" in element]

    @property
    def options(self):
        return dict(self.bench.draft.options)


def survey_workbook(path, questions=14):
    """Sites treat 100 or more patients where Q1 is Yes, or Q3 is Yes and they agree to Q2."""
    import xlsxwriter

    rng = random.Random(5)
    headers = [f"Q{i}. Did your site take step number {i} to improve its care?" for i in range(1, questions + 1)]
    with xlsxwriter.Workbook(path) as book:
        for name in ("Wave 1", "Wave 2"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["Survey of sites"])
            sheet.write_row(2, 0, ["Site", *headers, "Patients treated"])
            for site in range(90):
                answers = [rng.choice(AGREEMENT if i % 2 else ["Yes", "No"]) for i in range(questions)]
                answers[0] = rng.choice(["Yes", "No", "No", "No"])
                does_well = answers[0] == "Yes" or (answers[2] == "Yes" and answers[1] in AGREEMENT[3:])
                answers[rng.randrange(3, questions)] = rng.choice(["", "Don't know"])
                patients = rng.randrange(100, 300) if does_well else rng.randrange(100)
                sheet.write_row(3 + site, 0, [f"Site {site}", *answers, patients])
    return path
