"""The HTML report of a whole test. Each machine's charts are in the page that k6 writes beside it."""

from html import escape
from pathlib import Path
from typing import NamedTuple

from .k6 import Record

STYLE = """
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
td, th { padding: .25rem 1rem .25rem 0; text-align: right } th:first-child { text-align: left }
"""


class Finding(NamedTuple):
    passed: bool
    text: str

    def __str__(self) -> str:
        return f"{'ok' if self.passed else 'FAILED'}: {self.text}"


def figures(record: Record) -> dict[str, str]:
    rows = {
        "Votes acknowledged": f"{record.total('votes_accepted'):,}",
        "Votes sent again": f"{record.total('votes_resent'):,}",
        "Arrivals dropped": f"{record.total('dropped_iterations'):,}",
        "Requests a second, mean": f"{record.metrics['http_reqs']['rate']:,.0f}",
    }
    for request in "parties", "vote":
        for statistic in "med", "p(99)", "max":
            duration = record.metrics[f"http_req_duration{{name:{request}}}"][statistic]
            rows[f"{request.capitalize()}, {statistic} ms"] = f"{duration:,.1f}" if duration else "none"
    # In k6's export, true marks a threshold that was crossed.
    crossed = [name for name, metric in record.metrics.items() if any(metric.get("thresholds", {}).values())]
    return rows | {"Thresholds crossed": ", ".join(crossed) or "none"}


def write_report(records: list[Record], findings: list[Finding], path: Path) -> None:
    load, columns = records[0].load, [figures(record) for record in records]
    title = escape(f"Votum load test {load.scenario}: {'passed' if all(f.passed for f in findings) else 'FAILED'}")
    items = "".join(f"<li>{escape(str(finding))}" for finding in findings)
    links = "".join(f'<th><a href="{r.machine.name}.html">Machine {r.machine.number}</a>' for r in records)
    rows = "".join(f"<tr><th>{name}{''.join(f'<td>{escape(c[name])}' for c in columns)}" for name in columns[0])
    path.write_text(
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>'
        f"<h1>{title}</h1><p>--rate {load.rate} --seconds {load.seconds} --p99-ms {load.p99_ms}</p>"
        f"<ul>{items}</ul><table><tr><td>{links}{rows}</table></html>\n",
        encoding="utf-8",
    )
