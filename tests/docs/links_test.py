"""Every relative link in the pages leads to a file, and to a heading if it names one."""

import re
import unittest
from urllib.parse import unquote

from commands import main
from pages import ROOT, Page, all_pages


def broken_links(page: Page) -> list[str]:
    broken = []
    for link in page.links():
        if re.match(r"[a-z]+:", link.text):
            continue
        name, _, anchor = unquote(link.text).partition("#")
        target = ((ROOT / page.name).parent / name).resolve()
        if not target.exists() or not target.is_relative_to(ROOT):
            broken.append(f"{page.name}:{link.line}: there is no {name}")
        elif anchor and not name and anchor not in page.anchors():
            broken.append(f"{page.name}:{link.line}: this page has no heading #{anchor}")
        elif anchor and name.endswith(".md") and anchor not in Page.read(target).anchors():
            broken.append(f"{page.name}:{link.line}: {name} has no heading #{anchor}")
    return broken


class Links(unittest.TestCase):
    def test_none_is_broken(self) -> None:
        if broken := [fault for page in all_pages() for fault in broken_links(page)]:
            self.fail("\n" + "\n".join(broken))

    def test_broken_ones_are_found(self) -> None:
        text = "# A `b`, c\n[1](#a-b-c) [2](../LICENSE) [3](https://example.org) `f[4](x)`\n[5](#d)\n![6](gone.svg)\n"
        self.assertEqual(
            broken_links(Page("docs/sample.md", text + "[7](../README.md#gone)\n```\n[8](code)\n```\n")),
            [
                "docs/sample.md:3: this page has no heading #d",
                "docs/sample.md:4: there is no gone.svg",
                "docs/sample.md:5: ../README.md has no heading #gone",
            ],
        )


if __name__ == "__main__":
    main()
