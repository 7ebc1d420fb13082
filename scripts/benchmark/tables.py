"""The results as Markdown. Every ratio is one of minimum times."""

from .runner import CaseResult, PeerResult, Timing

TIMES = "min / mean / max, ms"


def section(title: str, note: str, header: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return ""
    lines = ["| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]]
    return "\n".join([f"## {title}", "", note, "", *lines, "", ""])


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f}" if seconds < 0.1 else f"{seconds * 1000:.0f}"


def times(timing: Timing) -> str:
    return " / ".join(map(milliseconds, (timing.best, timing.mean, max(timing.seconds))))


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def targets(result: CaseResult) -> str:
    case, tool = result.case, result.tool
    bounds = [
        (case.most_floors, tool.best / result.floor.best, "x floor"),
        (case.most_seconds and case.most_seconds * 1000, tool.best * 1000, "ms"),
        (case.most_megabytes, tool.megabytes, "MB"),
    ]
    return "; ".join(
        verdict(f"{most:g} {unit}", value <= most) for most, value, unit in bounds if most
    )


def floor_table(results: list[CaseResult]) -> str:
    rows = [
        [
            result.case.title,
            times(result.tool),
            times(result.floor),
            f"{result.tool.best / result.floor.best:.2f}",
            f"{result.tool.megabytes:.0f}",
            targets(result),
        ]
        for result in results
    ]
    return section(
        "Against the read floor",
        "The floor reads the same files with `pread` on as many threads, and touches each byte.",
        ["Work", f"tensoreval: {TIMES}", f"Floor: {TIMES}", "x floor", "Peak MB", "Target"],
        rows,
    )


def peer_cells(tool: Timing, rival: PeerResult) -> list[str]:
    timing, wanted = rival.timing, rival.peer.speedup
    if rival.problem:
        return ["", "", "", "", f"**{rival.problem}**"]
    speedup = timing.best / tool.best
    return [
        times(timing),
        f"{timing.megabytes:.0f}",
        f"{speedup:.1f}",
        f"{min(timing.work_seconds) / tool.best:.1f}" if timing.work_seconds else "",
        verdict(f"{wanted:g} x", speedup >= wanted) if wanted else "",
    ]


def peer_table(results: list[CaseResult]) -> str:
    rows = [
        [result.case.title, rival.peer.name, *peer_cells(result.tool, rival)]
        for result in results
        for rival in result.peers
    ]
    return section(
        "Against other tools",
        "Each answer was checked against tensoreval's. Times and targets are for whole processes;\n"
        "\"without imports\" leaves Python's start-up and imports out of the peer's time.",
        ["Work", "Peer", f"Peer: {TIMES}", "Peak MB", "Speed-up", "Without imports", "Target"],
        rows,
    )


def variant_table(results: list[CaseResult]) -> str:
    rows = []
    for result in results:
        if not (variant := result.case.variant):
            continue
        time = result.tool.best / result.variant.best
        memory = result.tool.megabytes / result.variant.megabytes
        met = []
        if most := variant.most_time_ratio:
            met.append(verdict(f"{most:g} x time", time <= most))
        if most := variant.most_memory_ratio:
            met.append(verdict(f"{most:g} x memory", memory <= most))
        cells = [times(result.variant), f"{time:.2f}", f"{memory:.2f}", "; ".join(met)]
        rows.append([result.case.title, variant.name, *cells])
    return section(
        "Against itself",
        "The ratios are those of the work to its yardstick.",
        ["Work", "Yardstick", f"Yardstick: {TIMES}", "x time", "x memory", "Target"],
        rows,
    )


def isa_table(results: list[CaseResult]) -> str:
    timed = [result for result in results if result.by_isa]
    rows = [
        [result.case.title]
        + [
            f"{milliseconds(timing.best)} ({timing.best / result.floor.best:.2f})"
            for timing in result.by_isa.values()
        ]
        for result in timed
    ]
    return section(
        "By instruction set",
        "Milliseconds, and times the floor, with `TENSOREVAL_ISA` set to each that the CPU has.",
        ["Work", *(timed[0].by_isa if timed else [])],
        rows,
    )


def cold_table(results: list[CaseResult]) -> str:
    rows = [
        [
            result.case.title,
            times(result.cold_tool),
            times(result.cold_floor),
            f"{result.cold_tool.best / result.cold_floor.best:.2f}",
        ]
        for result in results
        if result.cold_tool.seconds
    ]
    return section(
        "From a cold cache",
        "Each run starts with the files dropped from the page cache, though not from a disk's own.",
        ["Work", f"tensoreval: {TIMES}", f"Floor: {TIMES}", "x floor"],
        rows,
    )


def all_tables(results: list[CaseResult]) -> str:
    tables = (floor_table, peer_table, variant_table, isa_table, cold_table)
    return "".join(table(results) for table in tables).rstrip()
