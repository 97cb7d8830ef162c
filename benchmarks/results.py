"""The raw measurements, which persist between runs, and the ratios computed from them."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from benchmarks.cell import Cell
from benchmarks.matrix import CELLS

PEERS = (
    "numpy pandas pyarrow polars cykhash cachebox lru-dict ordered-set immutables lmdb marisa-trie "
    "phpserialize"
).split()


def select_cells(section: str, work: tuple = (), keys: tuple = (), size: tuple = ()) -> list[Cell]:
    """Return the cells that match every filter. An empty tuple matches any value."""
    return [
        cell
        for cell in CELLS
        if cell.section == section
        and (not work or cell.work in work)
        and (not keys or cell.keys in keys)
        and (not size or cell.size in size)
    ]


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    parts = [
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {platform.system()}",
        f"Python {sys.version}",
        *(
            f"{peer} {distribution.version}"
            for peer in PEERS
            for distribution in metadata.distributions(name=peer)
        ),
    ]
    if shutil.which("php"):
        parts.append("PHP " + subprocess.check_output(["php", "-r", "echo PHP_VERSION;"], text=True))
    return "; ".join(parts)


@dataclass
class Results:
    path: Path
    by_name: dict[str, dict]

    @classmethod
    def read_file(cls, path: Path) -> "Results":
        saved = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        return cls(path, {cell.name: saved[cell.name] for cell in CELLS if cell.name in saved})

    def write_file(self) -> None:
        self.path.write_text(json.dumps(self.by_name, indent=1), encoding="utf-8")

    def record_cell(self, cell: Cell, measurements: dict[str, float], machine: str) -> None:
        self.by_name[cell.name] = {"figures": measurements, "unit": cell.unit, "machine": machine}

    def get_machine(self, cell: Cell) -> str | None:
        return self.by_name.get(cell.name, {}).get("machine")

    def get_measurements(self, cell: Cell) -> dict[str, float]:
        return self.by_name.get(cell.name, {}).get("figures", {})

    def get_zhash_measurement(self, cell: Cell) -> float | None:
        return next(iter(self.get_measurements(cell).values()), None)

    def get_ratios(self, cell: Cell) -> dict[str, float]:
        """Return each peer's time or memory divided by zhash's. Above 1, zhash is better."""
        peers = list(self.get_measurements(cell).items())[1:]
        return {peer: measurement / self.get_zhash_measurement(cell) for peer, measurement in peers}

    def get_ratio(self, cell: Cell, peer: str | tuple[str, ...] | None = None) -> float | None:
        """Return the ratio for peer, or for the fastest of several. None means the cell's first peer."""
        ratios = self.get_ratios(cell)
        if isinstance(peer, tuple):
            return min((ratios[name] for name in peer if name in ratios), default=None)
        return ratios.get(peer) if peer else next(iter(ratios.values()), None)


def format_ratio(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}"
