"""The folders as tiles, each with how many of its files a gate examined."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

MAX_TILES = 36

_WORTH_OPENING = 1 / 50  # of all the files
_WORTH_SHOWING = 1 / 4  # of a folder's files must be in the subfolders that there is room for
_LEAST_WEIGHT = 0.4  # of the mean
_ASPECT = 2.8  # the map's width over its height
_LABEL_ASPECT = 1.8  # tiles are kept wider than high, as their labels are


class Folder(NamedTuple):
    path: str  # with a final slash; empty for the root
    files: Sequence[str]
    rest: bool = False  # what is left of it beside the subfolders that have tiles


class Tile(NamedTuple):
    folder: str
    rest: bool
    files: int
    examined: int
    violating: int
    box: tuple[float, float, float, float]  # left, top, width and height, in percent


def tiles(paths: Sequence[str], examined: set[str], violating: set[str]) -> list[Tile]:
    folders = sorted(_folders(paths, examined), key=lambda folder: folder.path)
    # By the square root, so that one huge folder leaves room to read the others.
    weights = [len(folder.files) ** 0.5 for folder in folders]
    least = _LEAST_WEIGHT * sum(weights) / (len(weights) or 1)
    boxes = _boxes([max(weight, least) for weight in weights], 0, 0, 100, 100)
    return [
        Tile(
            path, rest, len(files), len(examined.intersection(files)), len(violating.intersection(files)), box
        )
        for (path, files, rest), box in zip(folders, boxes, strict=True)
    ]


def _folders(paths: Sequence[str], examined: set[str]) -> list[Folder]:
    """Open the largest folder while there is room. One with nothing examined is one blind spot."""
    closed, settled = [Folder("", paths)] * bool(paths), list[Folder]()
    while closed and (room := MAX_TILES - len(closed) - len(settled)) > 0:
        closed.sort(key=lambda folder: len(folder.files))
        folder = closed.pop()
        if folder.path and (
            examined.isdisjoint(folder.files) or len(folder.files) < len(paths) * _WORTH_OPENING
        ):
            settled.append(folder)
            continue
        below: dict[str, list[str]] = {}
        for path in folder.files:
            below.setdefault(path[: path.find("/", len(folder.path)) + 1], []).append(path)
        left = below.pop("", [])
        ranked = sorted(below, key=lambda name: -len(below[name]))
        kept = ranked[: max(1, room // 2)]
        if folder.path and sum(len(below[name]) for name in kept) < len(folder.files) * _WORTH_SHOWING:
            kept = []
        closed += [Folder(name, below[name]) for name in kept]
        if left := left + [path for name in ranked[len(kept) :] for path in below[name]]:
            settled.append(Folder(folder.path, left, rest=bool(kept)))
    return closed + settled


def _boxes(
    weights: list[float], left: float, top: float, width: float, height: float
) -> Iterator[tuple[float, float, float, float]]:
    """Halve the list by weight and the box along its longer side, which keeps neighbours together."""
    if len(weights) <= 1:
        yield from [(round(left, 3), round(top, 3), round(width, 3), round(height, 3))] * len(weights)
        return
    sums = list(accumulate(weights))
    cut = min(range(1, len(weights)), key=lambda index: abs(sums[index - 1] - sums[-1] / 2))
    share = sums[cut - 1] / sums[-1]
    if width * _ASPECT > height * _LABEL_ASPECT:
        yield from _boxes(weights[:cut], left, top, width * share, height)
        yield from _boxes(weights[cut:], left + width * share, top, width * (1 - share), height)
    else:
        yield from _boxes(weights[:cut], left, top, width, height * share)
        yield from _boxes(weights[cut:], left, top + height * share, width, height * (1 - share))
