"""An HTML page as a tree that tests can search, and the checks that every report must pass."""

import base64
import gzip
import json
import re
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

VOID = ("meta", "link", "img", "input")


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, {name: value or "" for name, value in attributes})
        if tag in VOID:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag, f"</{tag}> closes another element"

    def handle_data(self, data):
        self.builder.data(data)


def parse_page(html):
    """The root element of a page that has one script, and that names nothing outside itself."""
    parser = _Parser()
    parser.feed(html)
    root = parser.builder.close()
    addresses = [element.get(name) for element in root.iter() for name in ("src", "href") if element.get(name)]
    addresses += re.findall(r"url\((.{5})", root.find("head/style").text)
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert [script.get("type") for script in root.iter("script")] == ["application/json", "module"]
    assert "default-src 'none'" in root.find("head/meta[@http-equiv]").get("content")
    return root


def with_class(element, name):
    return [found for found in element.iter() if name in found.get("class", "").split()]


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def rows_of(element):
    return [[text_of(cell) for cell in row] for row in element.iter("tr")]


def example_sets(root):
    """What the page's script is given, with each set's `examples` unpacked and by their ids."""
    sets = json.loads(root.find(".//script[@id='example-sets']").text)
    for own in sets:
        blocks = (json.loads(gzip.decompress(base64.b64decode(block))) for block in own.pop("blocks"))
        own["examples"] = {example["id"]: example for block in blocks for example in block}
    return sets


def findings_of(root):
    return {text_of(part.find("dt")): part.find("dd") for found in with_class(root, "findings") for part in found}
