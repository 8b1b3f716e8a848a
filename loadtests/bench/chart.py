"""A grouped bar chart as SVG."""

from html import escape

LABELS, BARS, ROW = 160, 400, 22


def bars(title: str, groups: dict[str, dict[str, float]]) -> str:
    """The first bar of each group is highlighted."""
    longest = max(value for group in groups.values() for value in group.values())
    parts, y = [f'<text x="16" y="28" font-size="16" font-weight="600">{escape(title)}</text>'], 36
    for heading, group in groups.items():
        y += ROW + 6
        parts.append(f'<text x="16" y="{y}" font-weight="600">{escape(heading)}</text>')
        for position, (name, value) in enumerate(group.items()):
            y += ROW
            width, colour = BARS * value / longest, "#a9b2bd" if position else "#1f5fbf"
            parts.append(f'<text x="16" y="{y}">{escape(name)}</text>')
            parts.append(f'<rect x="{LABELS}" y="{y - 13}" width="{width:.0f}" height="16" fill="{colour}"/>')
            parts.append(f'<text x="{LABELS + width + 6:.0f}" y="{y}">{value:,.0f}</text>')
    size = f'width="{LABELS + BARS + 80}" height="{y + 18}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="sans-serif" font-size="13">'
    return "\n".join([head, f"<title>{escape(title)}</title>", f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
