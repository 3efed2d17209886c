"""One HTML page with every figure and table. It has no scripts, and loads nothing."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from string import Template

from rnca_gui import __version__
from rnca_gui.checkpoint import checkpoint, stage
from rnca_gui.files.export.catalog import EXPORT_KINDS
from rnca_gui.files.export.items import UNFINISHED, ExportItem, ready_items
from rnca_gui.files.export.provenance import versions_table
from rnca_gui.files.export.result import Result
from rnca_gui.paths import RESOURCES
from rnca_gui.render.text import as_html, html_text
from rnca_gui.studies.catalog import KINDS

# A browser crawls through a drawing of many thousand marks, so such a figure goes in as pixels.
_MOST_MARKS = 20_000


def report_file(results: Sequence[Result], failures: Mapping[str, str] | None = None) -> bytes:
    """`failures` gives the reason for each workspace that could not be computed."""
    sections = {
        name: f'<p class="warning">Not computed: {html_text(reason)}</p>'
        for name, reason in (failures or {}).items()
    }
    for number, result in enumerate(results):
        with stage(number / len(results), (number + 1) / len(results)):
            sections[result.workspace] = "\n".join(_section(result))
    kinds = [kind for name, kind in KINDS.items() if name in sections]
    page = Template((RESOURCES / "report.html").read_text("utf-8")).substitute(
        made=f"Made on {date.today().isoformat()} with RNCA Explorer {__version__}.",
        contents=" ".join(f'<a href="#{kind.name}">{kind.title}</a>' for kind in kinds),
        sections="\n".join(
            f'<section id="{kind.name}"><h2>{kind.title}</h2>\n{sections[kind.name]}</section>'
            for kind in kinds
        ),
        versions=as_html(versions_table()),
    )
    return page.encode()


def _section(result: Result) -> Iterator[str]:
    snapshot, kind = result.snapshot, EXPORT_KINDS[result.workspace]
    yield f'<p class="lead">{html_text(kind.subject(snapshot))}. After {kind.paper}.</p>'
    if not snapshot.final:
        yield f'<p class="warning">{UNFINISHED}.</p>'
    for finding in snapshot.warnings:
        yield f'<p class="warning">{html_text(finding.message)}</p>'
    for note in dict.fromkeys(filter(None, (*snapshot.notes, snapshot.hint))):
        yield f'<p class="note">{html_text(note)}</p>'
    items = [item for item in ready_items(result) if item.info.in_report]
    for number, item in enumerate(items):
        checkpoint(f"Drawing the report: {item.info.title}", number, len(items))
        yield "\n".join(_article(result, item))
    yield f'<h3>Settings</h3><div class="pairs">{as_html(kind.settings(snapshot))}</div>'


def _article(result: Result, item: ExportItem) -> Iterator[str]:
    counterpart = item.info.in_paper
    aside = f" <small>as the paper's {counterpart}</small>" if counterpart else ""
    table = item.table_of(result) if item.info.table else None
    title = table.title if table and not item.info.picture else item.info.title
    yield f'<article><h3>{html_text(title)}{aside}</h3><div class="beside">'
    if item.info.picture and not item.info.has_photos:
        image = f'<img alt="{html_text(title)}" src="{figure_address(result, item)}">'
        yield f"<figure>{image}<figcaption>{html_text(item.info.caption)}</figcaption></figure>"
    if table:
        caption = f"<figcaption>{html_text(table.caption)}</figcaption>"
        yield f"<figure>{as_html(table)}{caption}</figure>"
    yield "</div></article>"


def figure_address(result: Result, item: ExportItem) -> str:
    """The figure itself, as the source of an image."""
    result = replace(result, view=replace(result.view, slide=False))
    kind, suffix = "svg+xml", ".svg"
    if item.info.key == "scatters":
        task = result.snapshot.task
        if (len(task.train.y) + len(task.test.y)) * len(result.snapshot.scattered) > _MOST_MARKS:
            kind, suffix = "png", ".png"
    return f"data:image/{kind};base64,{base64.b64encode(item.file(result, suffix)).decode()}"
