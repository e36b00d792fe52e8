"""The DAG with one box for each rule, laid out in rows from top to bottom."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean

import networkx as nx

from vidgloss.engine.jobs import Job, JobRecord

LETTER, PADDING, GAP, BOX_HEIGHT, ROW_HEIGHT = 7.3, 18, 14, 26, 58  # pixels
SWEEPS = 8


@dataclass(frozen=True)
class Box:
    label: str
    x: float  # of its centre
    y: float
    width: float
    after: list[str]  # the rules that feed it, for a screen too narrow for the graph


@dataclass(frozen=True)
class RuleGraph:
    boxes: list[Box]
    arrows: list[str]  # SVG paths
    width: float
    height: float
    box_height: float = BOX_HEIGHT


def rule_edges(record: JobRecord, jobs: Sequence[Job]) -> nx.DiGraph:
    """Which rule feeds which, less the arrows that a longer path implies. `jobs` are in the order of the DAG."""
    graph = nx.DiGraph()
    graph.add_nodes_from(job.rule for job in jobs)
    for before, after in dict.fromkeys((parent.rule, job.rule) for job in jobs for parent in record.parents(job)):
        if not nx.has_path(graph, after, before):  # rules may form a loop, as a training that starts from another
            graph.add_edge(before, after)
    reduced = nx.transitive_reduction(graph)
    graph.remove_edges_from([edge for edge in graph.edges if edge not in reduced.edges])  # keeps a stable order
    return graph


def draw_rules(record: JobRecord, jobs: Sequence[Job]) -> RuleGraph:
    graph, counts = rule_edges(record, jobs), Counter(job.rule for job in jobs)
    labels = {rule: f"{rule} ×{count}" if count > 1 else rule for rule, count in counts.items()}
    rows: list[list[Hashable]] = [sorted(row) for row in nx.topological_generations(graph.reverse())][::-1]
    level = {rule: number for number, row in enumerate(rows) for rule in row}
    routes = []
    for before, after in list(graph.edges):  # a long arrow takes a place in each row that it passes
        bends = [(before, after, number) for number in range(level[before] + 1, level[after])]
        for bend in bends:
            rows[bend[2]].append(bend)
        routes.append([before, *bends, after])
    chains = nx.DiGraph(pair for route in routes for pair in pairwise(route))
    chains.add_nodes_from(graph)
    widths = {node: len(labels[node]) * LETTER + PADDING if node in labels else 0 for node in chains}
    x = _arrange(rows, chains, widths)
    left = min(x[node] - widths[node] / 2 for node in x) - GAP
    x = {node: round(place - left, 1) for node, place in x.items()}
    y = {node: (number + 0.5) * ROW_HEIGHT for number, row in enumerate(rows) for node in row}

    def arrow(route: list[Hashable]) -> str:
        path = f"M{x[route[0]]},{y[route[0]] + BOX_HEIGHT / 2}"
        for above, below in pairwise(route):
            middle = (y[above] + y[below]) / 2
            path += f"C{x[above]},{middle} {x[below]},{middle} {x[below]},{y[below] - BOX_HEIGHT / 2}"
            path += "" if below in labels else f"v{BOX_HEIGHT}"
        return path

    boxes = [
        Box(label, x[rule], y[rule], round(widths[rule], 1), [*graph.pred[rule]]) for rule, label in labels.items()
    ]
    width = round(max(x[node] + widths[node] / 2 for node in x) + GAP)
    return RuleGraph(boxes, [arrow(route) for route in routes], width, len(rows) * ROW_HEIGHT)


def _arrange(rows: list[list[Hashable]], graph: nx.DiGraph, widths: dict[Hashable, float]) -> dict[Hashable, float]:
    """Sweep up and down, moving each node towards the middle of its neighbours in the row before."""
    x = {node: 0.0 for row in rows for node in row}
    for sweep in range(SWEEPS + 1):
        order, neighbours = (rows, graph.pred) if sweep % 2 else (rows[::-1], graph.succ)
        for row in order:
            wanted = {node: fmean(x[other] for other in neighbours[node] or [node]) for node in row}
            row.sort(key=wanted.__getitem__)
            # The mean of packing from the left and from the right, neither of which lets boxes overlap.
            offsets = [0, *accumulate((widths[one] + widths[other]) / 2 + GAP for one, other in pairwise(row))]
            slack = [wanted[node] - offset for node, offset in zip(row, offsets, strict=True)]
            limits = zip(accumulate(slack, max), reversed([*accumulate(reversed(slack), min)]), strict=True)
            x.update((node, fmean(pair) + offset) for node, pair, offset in zip(row, limits, offsets, strict=True))
    return x
