#!/usr/bin/env python3
"""Runs `countersign audit` beside mcp-blast-radius on real packages, and scores both against labels.tsv.

Usage: compare.py COUNTERSIGN WORK_FOLDER

It needs Linux, npm and pip. Packages are downloaded and never run, and both scanners run without a network.
"""

import csv
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tarfile
import time
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

SCANNER = "mcp-blast-radius==0.2.8"
NPM = [
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@modelcontextprotocol/server-github@2025.4.8",
    "@modelcontextprotocol/server-memory@2026.8.31",
    "@upstash/context7-mcp@4.7.1",
    "firecrawl-mcp@3.26.0",
    "mcp-server-commands@0.5.0",
    "tavily-mcp@0.2.22",
]
PYPI = [
    "duckduckgo-mcp-server==0.7.0",
    "mcp-obsidian==0.2.3",
    "mcp-server-fetch==2026.10.24",
    "mcp-server-git==2026.10.19",
    "mcp-server-sqlite==2025.4.25",
    "mcp-shell-server==1.1.14",
    "mcp-text-editor==1.0.2",
]
ROUNDS = 9
# The other scanner's capabilities, in our words. It does not say whether `filesystem` reads or writes.
CAPABILITIES = {"env": "environment", "secrets": "environment", "filesystem-broad": "filesystem"}
FILE_ACCESS = {"file-read", "file-write"}

Finding = tuple[str, str]  # A file, and a capability.


def name_of(package: str) -> str:
    return package.split("/")[-1].split("@")[0].split("==")[0]


def download(package: str, work: Path) -> None:
    folder, scratch = work / "packages" / name_of(package), work / "download"
    if folder.exists():
        return
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    if package in NPM:
        subprocess.run(["npm", "pack", "--silent", "--ignore-scripts", package], cwd=scratch, check=True)
        with tarfile.open(next(scratch.glob("*.tgz"))) as tarball:
            for member in tarball:
                content = tarball.extractfile(member) if member.isfile() else None
                if content and ".." not in member.name:
                    path = scratch / member.name.lstrip("/")
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content.read())
    else:
        pip = [str(work / "scanner/bin/pip"), "download", "--quiet", "--no-deps", "--only-binary", ":all:", package]
        subprocess.run(pip, cwd=scratch, check=True)
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
            wheel.extractall(scratch / "package")
    # The other scanner skips these folders, and with them all the code of an npm package.
    for skipped in ("dist", "build"):
        if (scratch / "package" / skipped).is_dir():
            (scratch / "package" / skipped).rename(scratch / "package/lib")
    folder.parent.mkdir(exist_ok=True)
    (scratch / "package").rename(folder)


def run(command: list[str], work: Path) -> tuple[Any, float, float]:
    """The JSON that a scanner prints, and its CPU and wall time in milliseconds."""
    home = {"HOME": str(work / "home"), "COUNTERSIGN_HOME": str(work / "home/countersign")}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, env=home, check=True, capture_output=True, text=True).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(output[output.index("{") :]), cpu * 1000, wall * 1000


def our_findings(uses: Any) -> set[Finding]:
    return {(use["file"], use["capability"]) for use in uses}


def their_findings(report: Any, ours: set[Finding]) -> set[Finding]:
    raw = report["blast_radius"]["findings"]
    found = {(each["source_file"], CAPABILITIES.get(each["capability"], each["capability"])) for each in raw}
    for file in {file for file, capability in found if capability == "filesystem"}:
        # In its favour, `filesystem` counts as every kind of file access that the file has.
        kinds = {(file, kind) for kind in FILE_ACCESS} & (ours | found)
        if kinds:
            found = (found - {(file, "filesystem")}) | kinds
    return found


def read_labels() -> dict[tuple[str, str, str], bool]:
    with (Path(__file__).parent / "labels.tsv").open(newline="") as table:
        rows = csv.DictReader(table, delimiter="\t")
        return {(row["package"], row["file"], row["capability"]): row["label"] == "true" for row in rows}


def measure(countersign: str, work: Path) -> int:
    labels, unlabelled = read_labels(), []
    totals: Counter[str] = Counter()
    times = [0.0] * 4
    print("| Package | Ours: true, false, missed | Theirs: true, false, missed | CPU ms, ours | theirs | Ratio |")
    print("|---|---|---|---|---|---|")
    for name in map(name_of, NPM + PYPI):
        folder = str(work / "packages" / name)
        audit = [countersign, "audit", folder, "--format", "json"]
        gate = [str(work / "scanner/bin/mcp-blast-radius-gate"), "--gate-mode", "advisory", "--target-dir", folder]
        rounds = [(run(audit, work), run(gate, work)) for _ in range(ROUNDS)]
        medians = [statistics.median(each[tool][clock] for each in rounds) for clock in (1, 2) for tool in (0, 1)]
        times = [total + median for total, median in zip(times, medians)]
        report, their_report = rounds[0][0][0], rounds[0][1][0]
        ours = our_findings(report["uses"])
        theirs = their_findings(their_report, ours)
        # The other scanner skips most tests on purpose, so test code counts only where it reports some.
        ours |= our_findings(report["development_uses"]) & theirs
        unlabelled += [(name, *finding) for finding in sorted(ours ^ theirs) if (name, *finding) not in labels]
        true = {finding for finding in ours | theirs if labels.get((name, *finding), True)}
        cells = []
        for tool, found in (("ours", ours), ("theirs", theirs)):
            counts = {"true": len(found & true), "false": len(found - true), "missed": len(true - found)}
            totals.update({f"{tool} {key}": count for key, count in counts.items()})
            cells.append(", ".join(map(str, counts.values())))
        totals.update(contradictions=len(report["contradictions"]), gaps=len(report["gaps"]))
        print(f"| {name} | {' | '.join(cells)} | {medians[0]:.1f} | {medians[1]:.0f} | {medians[1] / medians[0]:.1f} |")
    print(f"\n{dict(totals)}")
    for clock, (our_time, their_time) in (("CPU", times[:2]), ("wall", times[2:])):
        print(f"{clock}: {our_time:.0f} ms against {their_time:.0f} ms, {their_time / our_time:.1f} times as fast")
    for disagreement in unlabelled:
        print("unlabelled:", *disagreement, sep="\t")
    return 1 if unlabelled else 0


def main() -> int:
    if len(sys.argv) < 3:
        print(__doc__, file=sys.stderr)
        return 2
    countersign, work = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]).resolve()
    if sys.argv[3:] == ["--offline"]:
        return measure(countersign, work)
    (work / "home").mkdir(parents=True, exist_ok=True)
    if not (work / "scanner/bin/mcp-blast-radius-gate").exists():
        subprocess.run([sys.executable, "-m", "venv", str(work / "scanner")], check=True)
        subprocess.run([str(work / "scanner/bin/pip"), "install", "--quiet", SCANNER], check=True)
    for package in NPM + PYPI:
        download(package, work)
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    return subprocess.call([*unshare, sys.executable, __file__, countersign, str(work), "--offline"])


if __name__ == "__main__":
    sys.exit(main())
