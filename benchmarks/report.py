"""Markdown tables that compare csom with a peer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import geometric_mean


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    for unit, size in [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= size:
            return f"{three_digits(seconds / size)} {unit}"
    return f"{three_digits(seconds / 1e-9)} ns"


def megabytes(n_bytes: float) -> str:
    return f"{n_bytes / 1e6:,.1f} MB"


@dataclass
class Row:
    """One comparison; `ratio` is None where either side was skipped."""

    case: str
    costs: tuple[str, str]
    ratio: float | None
    target: float | None = None
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def missed(self) -> bool:
        return None not in (self.ratio, self.target) and self.ratio < self.target

    def cells(self, extra_columns: list[str]) -> list[str]:
        ratio = "" if self.ratio is None else f"{three_digits(self.ratio)}×"
        target = "" if self.target is None else f"{three_digits(self.target)}×"
        if self.missed:
            target += " **missed**"
        extra = [self.extra.get(column, "") for column in extra_columns]
        return [self.case, *self.costs, ratio, target, *extra]


@dataclass
class Table:
    """Costs of csom and of a peer. A ratio above 1 means that csom costs less.

    Parameters
    ----------
    title, note : str
        The heading, and the method printed under it.
    peer, ours : str
        Headings of the two columns of costs.
    unit : callable
        Formats a cost.
    """

    title: str
    note: str = ""
    peer: str = "minisom"
    ours: str = "csom"
    unit: Callable[[float], str] = duration
    rows: list[Row] = field(default_factory=list, init=False)
    _group_start: int = field(default=0, init=False)

    def add(
        self,
        case: object,
        ours: float | None,
        theirs: float | None,
        target: float | None = None,
        extra: dict[str, str] | None = None,
    ) -> None:
        """Add a row. A cost of None is skipped; `target` is the least ratio wanted."""
        first, second = (
            "skipped" if cost is None else self.unit(cost) for cost in (ours, theirs)
        )
        ratio = None if None in (ours, theirs) else theirs / ours
        self.rows.append(Row(str(case), (first, second), ratio, target, extra or {}))

    def add_mean(self, group: str = "", target: float | None = None) -> None:
        """Add the geometric mean of the ratios since the previous mean."""
        rows = self.rows[self._group_start :]
        ratios = [row.ratio for row in rows if row.ratio is not None]
        mean = geometric_mean(ratios) if ratios else None
        case = f"{group}, geometric mean" if group else "geometric mean"
        self.rows.append(Row(f"**{case}**", ("", ""), mean, target))
        self._group_start = len(self.rows)

    def misses(self) -> list[str]:
        return [
            f"{self.title}: {row.case}: {row.ratio:.3g}× for {row.target:.3g}×"
            for row in self.rows
            if row.missed
        ]

    def __str__(self) -> str:
        extra = list(dict.fromkeys(name for row in self.rows for name in row.extra))
        lines = [["Case", self.ours, self.peer, "Ratio", "Target", *extra]]
        lines += [row.cells(extra) for row in self.rows]
        first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
        lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
        grid = "\n".join(
            f"| {' | '.join([case.ljust(first), *map(str.rjust, cells, others)])} |"
            for case, *cells in lines
        )
        return "\n\n".join(filter(None, [f"### {self.title}", self.note, grid]))
