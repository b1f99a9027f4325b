"""Reads and prepares the files of a report folder."""
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

from harness import SOURCE, parse_csv

# Written by lastprof 0.1.0, which left no list of its files.
UNLISTED = SOURCE / "tests/plots/files/unlisted"


def labels(svg):
    texts = ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")
    return "\n".join("".join(text.itertext()).strip() for text in texts)


def read_csv(path):
    return parse_csv(Path(path).read_text(encoding="utf-8"))


def with_gnuplot(script):
    """An environment in which this shell script stands in for gnuplot."""
    Path("bin").mkdir()
    Path("bin/gnuplot").write_text(f"#!/bin/sh\n{script}\n")
    Path("bin/gnuplot").chmod(0o755)
    return {**os.environ, "PATH": f"{Path.cwd()}/bin:{os.environ['PATH']}"}


def copy_unlisted(kind, to):
    shutil.copytree(UNLISTED / kind, to, copy_function=shutil.copyfile, dirs_exist_ok=True)
    os.chmod(to, 0o755)
