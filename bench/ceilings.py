#!/usr/bin/env python3
"""Compares `lastprof ceilings` with likwid-bench, on the same cores and the same amounts of data.

Both take turns, and each figure is the best of its rounds, since other work only ever lowers one.
"""
import json
import os
import re
import time
from typing import Any

from common import benchmark, output, print_table, require

ROUNDS = 6
# likwid-bench gives the mean of a run, so its runs are as short as lastprof's trials.
PEER_SECONDS = 0.025
# Its kernels for arithmetic and for loads, by the instructions that lastprof has chosen.
PEER_KERNELS = {
    "AVX-512": ("peakflops_avx512_fma", "load_avx512"),
    "AVX2 with FMA": ("peakflops_avx_fma", "load_avx"),
    "AVX": ("peakflops_avx", "load_avx"),
    "SSE2": ("peakflops_sse", "load_sse"),
    "SVE": ("peakflops_sve", "load_sve"),
    "Neon": ("peakflops", "load"),
}
PEAK_BYTES_A_THREAD = 16_384
# In its kernels for the peak, at most.
FLOPS_A_BYTE = 4

Row = dict[str, Any]


def figure(row: Row) -> float:
    return float(row["gflops"] or row["gb_per_s"] or 0)


def peer_figure(row: Row, vectors: str) -> float:
    is_peak = row["ceiling"] == "peak"
    size = PEAK_BYTES_A_THREAD * row["threads"] if is_peak else row["footprint_bytes"]
    work = size * FLOPS_A_BYTE if is_peak else size
    passes = max(2, round(PEER_SECONDS * figure(row) * 1e9 / work))

    # It numbers the first threads of all cores before the others.
    text = output(["likwid-bench", "-t", PEER_KERNELS[vectors][not is_peak], "-i", str(passes),
                   "-W", f"N:{size // 1000}kB:{row['threads']}"])
    (millions,) = re.findall(rf"^{'MFlops' if is_peak else 'MByte'}/s:\s*(\S+)", text, re.M)
    return float(millions) / 1000


def main() -> None:
    with benchmark(__doc__) as tools:
        os.environ["LASTPROF_CEILINGS"] = "kept"
        ours: dict[tuple[str, int], float] = {}
        peers: dict[tuple[str, int], float] = {}
        longest_s = 0.0
        for _ in range(ROUNDS):
            start = time.monotonic()
            table = json.loads(output([tools.lastprof, "ceilings", "--format=json"]))
            longest_s = max(longest_s, time.monotonic() - start)

            (vectors,) = re.findall("Measured with (.*?):", " ".join(table["notes"]))
            for row in filter(figure, table["rows"]):
                key = row["ceiling"], row["threads"]
                ours[key] = max(ours.get(key, 0), figure(row))
                peers[key] = max(peers.get(key, 0), peer_figure(row, vectors))

    ratios = {key: ours[key] / peers[key] for key in ours}
    print_table(["ceiling", "threads", "lastprof", "likwid-bench", "ratio"],
                ([key[0], str(key[1]), f"{ours[key]:.1f}", f"{peers[key]:.1f}", f"{ratio:.2f}"]
                 for key, ratio in ratios.items()))
    require(len(ratios) == len(table["rows"]), "every ceiling has a figure")
    require(longest_s < 5, f"under 5 s (at most {longest_s:.1f} s)")
    require(all(abs(ratio - 1) <= 0.1 for ratio in ratios.values()), "within 10% of likwid-bench")


if __name__ == "__main__":
    main()
