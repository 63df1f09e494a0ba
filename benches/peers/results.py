"""What was measured, and the table and chart that show it."""

import math
import statistics
from dataclasses import dataclass, field
from html import escape

from jobs import JOBS, PEERS, TITLES


@dataclass
class Outcome:
    """One tool on one job."""

    seconds: float = math.inf
    peak_mib: float = 0
    digest: str = ""
    version: str = ""
    failure: str = ""


@dataclass
class Result:
    """Every tool on one job."""

    job: str
    input_bytes: int
    ours: Outcome
    peers: dict[str, Outcome] = field(default_factory=dict)

    @property
    def rival(self) -> str:
        """The fastest peer."""
        return min(self.peers, key=lambda peer: self.peers[peer].seconds)

    @property
    def lead(self) -> float:
        return self.peers[self.rival].seconds / self.ours.seconds

    def fault(self, memory: int) -> str:
        """Why the job does not count, if it does not."""
        digests = {peer.digest for peer in self.peers.values() if not peer.failure}
        if self.ours.failure:
            return "tallymill failed"
        if self.ours.peak_mib > memory:
            return "over the cap"
        if not digests:
            return "no peer finished"
        return "" if digests == {self.ours.digest} else "outputs differ"


def mean_lead(results: list[Result]) -> float:
    return statistics.geometric_mean(result.lead for result in results)


def cell(outcome: Outcome | None) -> str:
    if outcome is None:
        return ""
    return outcome.failure or f"{outcome.seconds:.2f} ({outcome.peak_mib:,.0f})"


def table(results: list[Result], memory: int, method: str) -> str:
    """Markdown."""
    peers = [peer for peer in PEERS if any(peer in result.peers for result in results)]
    rows = [["Job", "Input", "tallymill", *(TITLES[peer] for peer in peers), "Lead"]]
    rows.append(["---", *["--:"] * (len(rows[0]) - 1)])
    for result in results:
        times = [cell(result.ours), *(cell(result.peers.get(peer)) for peer in peers)]
        lead = result.fault(memory) or f"{result.lead:.1f}x"
        rows.append([JOBS[result.job].about, f"{result.input_bytes / 1e6:,.0f} MB", *times, lead])
    versions = {
        f"{TITLES[tool]} {outcome.version}": None
        for result in results
        for tool, outcome in {"tallymill": result.ours, **result.peers}.items()
        if outcome.version
    }
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    lines += ["", "Seconds, with peak resident MiB in brackets. The lead is over the fastest peer."]
    if not any(result.fault(memory) for result in results):
        lines.append(f"Its geometric mean is {mean_lead(results):.1f}x.")
    return "\n".join([*lines, method, f"Versions: {', '.join(versions)}.", ""])


def chart(results: list[Result], memory: int) -> str:
    """SVG: for each job, tallymill's time as a share of the fastest peer's."""
    width, left, span, top, step = 800, 270, 330, 64, 36
    shapes = []

    def text(x: float, y: float, content: str, style: str = "") -> None:
        shapes.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>')

    def bar(y: int, share: float, colour: str, name: str, outcome: Outcome) -> None:
        shapes.append(f'<rect x="{left}" y="{y}" width="{span * share:.1f}" height="13" rx="2" fill="{colour}"/>')
        label = f"{name} {outcome.seconds:.2f} s, {outcome.peak_mib:,.0f} MiB"
        text(left + span * share + 6, y + 11, label, 'font-size="11.5" fill="#57606a"')

    headline = f"{mean_lead(results):.1f}x the speed of the fastest peer, within {memory} MiB"
    text(16, 28, headline, 'font-size="17" font-weight="bold"')
    text(16, 47, "Geometric mean of the jobs below. Shorter bars are faster.", 'fill="#57606a"')
    for at, result in enumerate(results):
        y, rival = top + at * step, result.peers[result.rival]
        longest = max(result.ours.seconds, rival.seconds)
        text(16, y + 18, JOBS[result.job].about)
        text(left - 12, y + 18, f"{result.lead:.1f}x", 'text-anchor="end" font-weight="bold"')
        bar(y, result.ours.seconds / longest, "#00875f", "tallymill", result.ours)
        bar(y + 14, rival.seconds / longest, "#b6bec9", TITLES[result.rival], rival)
    height = top + len(results) * step + 6
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" role="img"',
            ' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">',
            f"<title>{headline}</title>",
            f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
