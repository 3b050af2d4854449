"""A page for each examinee."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Literal, TypeAlias, get_args

from cogdiag.data.parallel import each
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, require_choice
from cogdiag.feedback.diagnosis import Diagnosis
from cogdiag.report.content import Content, Page
from cogdiag.report.folders import collection
from cogdiag.report.names import file_stems
from cogdiag.report.pdf import Paper, Typesetter
from cogdiag.report.templating import html_template
from cogdiag.resources import thread_count

Format: TypeAlias = Literal["html", "pdf"]

_PAGES_AT_ONCE = 64


def write_reports(
    diagnosis: Diagnosis,
    out: FilePath,
    *,
    format: Format | Sequence[Format] = "html",
    name: str | None = None,
    details: Sequence[str] = (),
    templates: FilePath | None = None,
    fonts: FilePath | None = None,
    paper: Paper = "a4",
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> None:
    """Write each examinee a one-page report, named after their id.

    Parameters
    ----------
    diagnosis
        From `diagnose`.
    out
        A new or empty folder, or a new archive whose name ends with .zip.
    format
        "html", "pdf" (which needs the extra ``pdf``), or a list of both.
    name
        The carried column of names. By default, one headed "name".
    details
        The other carried columns to print, such as the class.
    templates
        A folder whose files take the place of the built-in templates of the same names.
    fonts, paper
        For PDF: a folder of fonts to use beside the system's, and "a4" or "us-letter".
    threads
        For PDF. By default, all usable cores.
    progress
        Called now and then with the share of the work done, from 0 to 1.
    """
    require_diagnosis(diagnosis)
    formats = list(dict.fromkeys([format] if isinstance(format, str) else format))
    if not formats:
        raise DataError('format is empty. Give "html", "pdf" or both.')
    for kind in formats:
        require_choice("format", kind, get_args(Format))
    content, threads = Content(diagnosis, name, details), thread_count(threads)
    makers: dict[str, Callable[[list[Page]], Iterator[bytes]]] = {}
    if "html" in formats:
        render = html_template("examinee.html", templates, **content.common)
        makers["html"] = lambda pages: (render(page=page) for page in pages)
    if "pdf" in formats:
        typeset = Typesetter(content.common, templates, fonts, paper)
        typeset.try_fonts(content)
        makers["pdf"] = lambda pages: each(typeset, pages, 1 << 30, threads)
    stems, pages, done = file_stems(diagnosis.scores.index), iter(content), 0
    with collection(out) as put:
        while batch := list(islice(pages, _PAGES_AT_ONCE)):
            names = list(islice(stems, len(batch)))
            for suffix, make in makers.items():
                for stem, file in zip(names, make(batch), strict=True):
                    put(f"{stem}.{suffix}", file)
            done += len(batch)
            if progress:
                progress(done / len(diagnosis))


def require_diagnosis(diagnosis: object) -> None:
    if not isinstance(diagnosis, Diagnosis):
        raise DataError(
            f"Reports are made from cd.diagnose(model, responses), not from a {type(diagnosis).__name__}."
        )
