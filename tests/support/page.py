"""An HTML page as a parser sees it."""

import json
from collections import Counter
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source = source
        self.tags = Counter()
        self.attributes = []
        # Python's parser drops references to control characters, which a browser keeps.
        self._pieces = []
        self._in_code = False
        self.feed(source.replace("&#27;", "\x1b"))
        self.text = "".join(self._pieces)

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.attributes += attrs
        self._in_code = tag in ("script", "style")

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        if not self._in_code:
            self._pieces.append(data)

    @property
    def data(self):
        return json.loads(self.source.partition('id="data">')[2].partition("</script>")[0])
