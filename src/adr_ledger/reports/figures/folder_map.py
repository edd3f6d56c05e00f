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


class TileFolder(NamedTuple):
    path: str  # with a final slash; empty for the root
    files: Sequence[str]
    rest: bool = False  # what is left of it beside the subfolders that have tiles


class Rectangle(NamedTuple):
    """A part of the map, in percent of its width and its height."""

    left: float
    top: float
    width: float
    height: float


class Tile(NamedTuple):
    """One folder on the map, with how many files it has, and how many are examined or violate a rule."""

    folder: str
    rest: bool
    files: int
    examined: int
    violating: int
    box: Rectangle


def tiles(paths: Sequence[str], examined: set[str], violating: set[str]) -> list[Tile]:
    """Lay out the files as a treemap of at most MAX_TILES folders."""
    if not paths:
        return []
    folders = sorted(_choose_folders(paths, examined), key=lambda folder: folder.path)
    # By the square root, so that one huge folder leaves room to read the others.
    weights = [len(folder.files) ** 0.5 for folder in folders]
    least = _LEAST_WEIGHT * sum(weights) / len(weights)
    boxes = _split_rectangle([max(weight, least) for weight in weights], 0, 0, 100, 100)
    result = []
    for (path, files, rest), box in zip(folders, boxes, strict=True):
        seen, failing = examined.intersection(files), violating.intersection(files)
        result.append(Tile(path, rest, len(files), len(seen), len(failing), box))
    return result


def _choose_folders(paths: Sequence[str], examined: set[str]) -> list[TileFolder]:
    """Split the largest folder into its subfolders for as long as there is room for more tiles.

    A folder with nothing examined is one blind spot, so it stays whole.
    """
    unopened = [TileFolder("", paths)]
    final: list[TileFolder] = []
    while unopened and (room := MAX_TILES - len(unopened) - len(final)) > 0:
        unopened.sort(key=lambda folder: len(folder.files))
        folder = unopened.pop()
        is_small = len(folder.files) < len(paths) * _WORTH_OPENING
        if folder.path and (is_small or examined.isdisjoint(folder.files)):
            final.append(folder)
            continue
        below: dict[str, list[str]] = {}
        for path in folder.files:
            below.setdefault(path[: path.find("/", len(folder.path)) + 1], []).append(path)
        left = below.pop("", [])
        ranked = sorted(below, key=lambda name: -len(below[name]))
        kept = ranked[: max(1, room // 2)]
        if folder.path and sum(len(below[name]) for name in kept) < len(folder.files) * _WORTH_SHOWING:
            kept = []
        unopened += [TileFolder(name, below[name]) for name in kept]
        for name in ranked[len(kept) :]:
            left += below[name]
        if left:
            final.append(TileFolder(folder.path, left, rest=bool(kept)))
    return unopened + final


def _split_rectangle(
    weights: list[float], left: float, top: float, width: float, height: float
) -> Iterator[Rectangle]:
    """Yield a rectangle for each weight, by halving the weights and cutting the longer side."""
    if len(weights) == 1:
        yield Rectangle(round(left, 3), round(top, 3), round(width, 3), round(height, 3))
        return
    sums = list(accumulate(weights))
    cut = min(range(1, len(weights)), key=lambda index: abs(sums[index - 1] - sums[-1] / 2))
    share = sums[cut - 1] / sums[-1]
    if width * _ASPECT > height * _LABEL_ASPECT:
        yield from _split_rectangle(weights[:cut], left, top, width * share, height)
        yield from _split_rectangle(weights[cut:], left + width * share, top, width * (1 - share), height)
    else:
        yield from _split_rectangle(weights[:cut], left, top, width, height * share)
        yield from _split_rectangle(weights[cut:], left, top + height * share, width, height * (1 - share))
