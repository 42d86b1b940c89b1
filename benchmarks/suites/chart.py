"""The README's chart. It shares its measurements with the other suites of the run."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.report import Table
from benchmarks.settings import QUICK, ROOT
from benchmarks.suites import batch, online, winners
from benchmarks.workloads import SHAPES

PATH = (Path(tempfile.gettempdir()) if QUICK else ROOT / "docs/images") / "speed.png"
NAMES = {
    "sparse_som": "sparse-som",
    "numpy": "NumPy float32",
    "sklearn": "scikit-learn",
}


def mean_ratios() -> dict[str, dict[str, float]]:
    """Return, by job, how many times as long each installed peer takes as csom."""
    trainers = {
        "Online training": {
            "minisom": online.against_minisom("mixture", "train_random"),
            **{
                p: online.against_peer(p, "mixture") for p in ["numbasom", "sparse_som"]
            },
        },
        "Batch training": {
            "minisom": batch.against_minisom(),
            **{p: batch.against_peer(p, "mixture") for p in batch.PEERS},
        },
    }
    ratios = {
        job: {peer: t.rows[-1].ratio for peer, t in tables.items() if t.rows[-1].ratio}
        for job, tables in trainers.items()
    }
    searches = [winners.contest(shape, "mixture")[0] for shape in SHAPES]
    ratios["Winners of many rows"] = {
        peer: geometric_mean(times[peer] / times["csom"] for times in searches)
        for peer in winners.PEERS
        if peer in searches[0]
    }
    return ratios


def describe(ratio: float) -> str:
    factor = max(ratio, 1 / ratio)
    digits = 0 if factor >= 10 else 1
    return f"{factor:.{digits}f}× {'slower' if ratio >= 1 else 'faster'}"


def draw_job(ax: Axes, job: str, ratios: dict[str, float], n_bars: int) -> None:
    peers = sorted(ratios, key=ratios.get)
    speeds = [1, *(1 / ratios[peer] for peer in peers)]
    bars = ax.barh(
        ["csom", *(NAMES.get(peer, peer) for peer in peers)],
        speeds,
        height=0.65,
        color=["#0072b2"] + ["#a6a6a6"] * len(peers),
    )
    ax.bar_label(bars, ["", *(describe(ratios[peer]) for peer in peers)], padding=4)
    ax.set(xticks=[], ylim=(n_bars - 0.5, -0.5))
    ax.set_xlim(0, max(1.05, 1.6 * max(speeds[1:], default=0)))
    ax.set_title(job, loc="left", fontweight="bold", fontsize=11)
    ax.tick_params(length=0)
    ax.spines[["top", "right", "bottom"]].set_visible(False)


def run() -> Iterator[Table]:
    jobs = mean_ratios()
    figure = Figure(figsize=(10, 2.6), layout="constrained")
    n_bars = 1 + max(map(len, jobs.values()))
    for ax, job in zip(figure.subplots(1, len(jobs)), jobs, strict=True):
        draw_job(ax, job, jobs[job], n_bars)
    figure.supxlabel(
        f"Speed: longer is faster. Geometric mean over {len(SHAPES)} maps, from "
        f"{SHAPES[0]} to {SHAPES[-1]} features, on clustered data.",
        fontsize=9,
        color="#555555",
    )
    PATH.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PATH, dpi=160)

    table = Table(
        f"Figures of `{PATH.name}`",
        "Geometric means on mixture data, with csom's time as 1.",
        peer="Peer",
        unit="{:.3g}".format,
    )
    for job, ratios in jobs.items():
        for peer, ratio in ratios.items():
            table.add(f"{job}, {NAMES.get(peer, peer)}", 1, ratio)
    yield table
