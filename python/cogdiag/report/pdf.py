"""Examinees' pages as PDF, through typst."""

import re
import threading
import time
import unicodedata
from bisect import bisect_left
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import msgspec

from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, require_choice
from cogdiag.extras import require_extra
from cogdiag.report.content import Content, Page
from cogdiag.report.templating import template_folders

Paper: TypeAlias = Literal["a4", "us-letter"]

_TEMPLATE = "examinee.typ"
_ONE_PAGE = re.compile(rb"/Type\s*/Pages\s*/Count 1\b")
_CJK = ("CJK", "HANGUL", "HIRAGANA", "KATAKANA", "BOPOMOFO", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")
# Han characters are drawn differently from one region to another.
_CJK_REGIONS = {"ja": "JP", "ko": "KR", "zh-tw": "TC", "zh-hant": "TC", "zh-hk": "HK"}


class Typesetter:
    """Turns pages into PDF files. Each thread that calls it gets a compiler of its own."""

    def __init__(
        self, common: dict[str, Any], templates: FilePath | None, fonts: FilePath | None, paper: Paper
    ) -> None:
        require_choice("paper", paper, get_args(Paper))
        self.typst = require_extra("pdf", "A PDF report")
        folders = [] if fonts is None else [Path(fonts).expanduser()]
        if folders and not folders[0].is_dir():
            raise DataError(f"There is no folder {fonts}. For fonts, give a folder of .ttf or .otf files.")
        self.fonts = self.typst.Fonts(font_paths=folders)
        self.template = next(
            file for folder in template_folders(templates) if (file := folder / _TEMPLATE).is_file()
        )
        language = common["language"].lower()
        region = next((name for code, name in _CJK_REGIONS.items() if language.startswith(code)), "SC")
        installed = set(self.fonts.families())
        families = [name for name in ("Noto Sans", "Arial", "Libertinus Serif") if name in installed][:1]
        if (han := f"Noto Sans CJK {region}") in installed:
            # First in its own languages, where it has the right punctuation and saves embedding two fonts.
            families.insert(0 if language.partition("-")[0] in ("zh", "ja", "ko") else 1, han)
        self.common = msgspec.json.encode(common | {"paper": paper, "fonts": families}).decode()
        self.timestamp = int(time.time())
        self.local = threading.local()
        self.runs_over = False

    def try_fonts(self, content: Content) -> None:
        """Find a missing font at once, and not after thousands of pages."""
        characters = "".join(sorted(content.own_characters()))
        if not characters or self._prints(characters):
            return
        # Only a real page settles it: these characters may never stand together, or never be printed.
        first = characters[
            bisect_left(range(1, len(characters)), True, key=lambda n: not self._prints(characters[:n]))
        ]
        holders = (page for page in content if first in msgspec.json.encode(page).decode())
        for page in islice(holders, 1):
            self(page)

    def _prints(self, text: str) -> bool:
        try:
            self._compile(Page(id="", name=" ".join(text), details=[], levels=(), skills=[], sections=()))
        except DataError:
            return False
        return True

    def __call__(self, page: Page) -> bytes:
        if not self.runs_over:
            if _ONE_PAGE.search(pdf := self._compile(page)):
                return pdf
            self.runs_over = True
        return self._compile(page, fit="")

    def _compile(self, page: Page, **inputs: str) -> bytes:
        # The page goes in as data, never as markup. PDF/A makes a missing glyph an error, not a box.
        inputs |= {"common": self.common, "page": msgspec.json.encode(page).decode()}
        try:
            if not hasattr(self.local, "compiler"):
                self.local.compiler = self.typst.Compiler(self.template, font_paths=self.fonts)
            compiler = self.local.compiler
            return bytes(compiler.compile(sys_inputs=inputs, pdf_standards="a-2b", timestamp=self.timestamp))
        except self.typst.TypstError as error:
            raise self._fault(error, page) from None

    def _fault(self, error: Any, page: Page) -> DataError:
        missing = re.search(r'the text `?"(.+?)"`? could not be displayed', error.message)
        if not missing:
            return DataError(f"The template {self.template} has a fault. Correct it.\n{error.diagnostic}")
        text = re.sub(r"\\u\{(\w+)\}", lambda code: chr(int(code[1], 16)), missing[1])
        return DataError(
            f"No installed font has the character {text[0]!r} (U+{ord(text[0]):04X}), which the report of "
            f"examinee {page.id!r} needs. {_font_advice(text[0])}"
        )


def _font_advice(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0].partition("-")[0]
    if not script:
        return "It is a control or private character: take it out of the text."
    if script in _CJK or "\u3000" <= character <= "\u303f":
        font, package = "Noto Sans CJK", "fonts-noto-cjk"
    elif unicodedata.category(character)[0] in "LM":
        font, package = f"Noto Sans {script.title()}".removesuffix(" Latin"), "fonts-noto-core"
    else:
        font, package = "Noto Sans Symbols 2 or Noto Color Emoji", "fonts-noto-core fonts-noto-color-emoji"
    return (
        f"Install {font} (on Debian or Ubuntu: apt install {package}), or put such a font in a folder and "
        "give that as fonts (--fonts)."
    )
