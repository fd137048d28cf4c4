"""One HTML file that shows a result without a server or a network."""

from collections.abc import Mapping

import polars as pl
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from seqmine.analysis import outline, overview
from seqmine.charts import trees
from seqmine.charts.style import Figure, number, title_of
from seqmine.export.recipe import Recipe
from seqmine.patterns import Patterns

_TOP_ROWS = 100
_TOP_CLUSTERS = 10


def _cell(column: str, value: object) -> str:
    if isinstance(value, float) and column == "support":
        return f"{value:.2%}"
    return number(value) if isinstance(value, int | float) else str(value)


def _tree_charts(found: Patterns) -> dict[str, Figure]:
    if "cluster" not in found.tree.columns:
        return {"The best paths": trees.tree(found, outline.fold(found))} if len(found) else {}
    clusters = pl.Series(found.tree.columns["cluster"][found.rows]).unique(maintain_order=True).head(_TOP_CLUSTERS)
    return {f"Cluster {cluster}": trees.tree(found, outline.fold(found, cluster=cluster)) for cluster in clusters}


def html_report(found: Patterns, recipe: Recipe, charts: Mapping[str, Figure] | None = None) -> str:
    """The data's summary, the settings, the pattern tree and any further charts, and the top patterns."""
    top = outline.readable(found, found.rows[:_TOP_ROWS])
    sessions = found.sequences
    templates = Environment(loader=PackageLoader("seqmine.export", "."), autoescape=True)
    return templates.get_template("report.html").render(
        found=found,
        recipe=recipe,
        link=outline.Link.of(found),
        headline=overview.headline(sessions),
        period=overview.period(sessions),
        ledger=sessions.ledger.summary(examples=0),
        charts={
            title: chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
            for title, chart in {**_tree_charts(found), **(charts or {})}.items()
        },
        headings=[title_of(column) for column in top.columns],
        rows=[{column: _cell(column, value) for column, value in row.items()} for row in top.iter_rows(named=True)],
        plotly=get_plotlyjs(),
    )
