"""Draws speed-ups as bars on a logarithmic axis, in SVG."""

import math
from html import escape

LEFT, ROW, PER_DOUBLING, WIDTH = 130, 20, 80, 720
COLOURS = ("#2f6fb3", "#7aa7d6", "#3f9c7a")
TICKS = (1, 2, 5, 10, 20, 50, 100)


def place(ratio: float) -> float:
    return LEFT + PER_DOUBLING * math.log2(max(ratio, 1))


def draw(suites: list[dict[str, float]]) -> str:
    bars: list[str] = []
    top = 50
    for suite, colour in zip(suites, COLOURS, strict=True):
        for name, ratio in sorted(suite.items(), key=lambda item: -item[1]):
            bars += [
                f'<text x="{LEFT - 8}" y="{top + 13}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{top + 2}" width="{place(ratio) - LEFT:.0f}" height="14" fill="{colour}"/>',
                f'<text x="{place(ratio) + 5:.0f}" y="{top + 13}">{ratio:.1f}</text>',
            ]
            top += ROW
        top += ROW // 2
    grid = [
        f'<path d="M{place(tick):.0f} 46V{top}" stroke="#ddd"/>'
        f'<text x="{place(tick):.0f}" y="40" text-anchor="middle" fill="#666">{tick}x</text>'
        for tick in TICKS
    ]
    size = f'width="{WIDTH}" height="{top}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    title = f'{paper}<text x="{LEFT}" y="18" font-weight="bold">Times faster than lavapipe</text>'
    return "\n".join([head, title, *grid, *bars, "</svg>\n"])
