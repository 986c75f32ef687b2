"""Comment lines, and host names that only look like the start of one."""

import re

# "#N/A" is a value, and "#," starts a header.
COMMENT = re.compile(r"\s*(#(?![,;\t]|N/A|[A-Z/0]+[!?])|%|//|```)[#%\s]*")

_SAMPLE_SIZE = 2**20
_NUMBERED = re.compile(r"#\d+")
_NUMERIC_LINE = re.compile(r"^\d", re.M)


def with_names_quoted(text: str, separator: str) -> str:
    """Put quotes around a name such as `#1` where it starts a line."""
    sample = text[:_SAMPLE_SIZE]
    if "#" not in text and "%" not in sample and "//" not in sample:
        return text
    gap = re.escape(separator)
    marked = rf"(?:#|%|//)[^\s{gap}\"][^\n{gap}\"]*"
    later_cells = {cell.strip() for cell in re.findall(rf"{gap} *({marked})", sample)}
    # Among numbers, `#1,2,30` is a row that was commented out.
    numeric = 2 * len(_NUMERIC_LINE.findall(sample)) > sample.count("\n")
    has_numbered_names = not numeric or any(map(_NUMBERED.fullmatch, later_cells))

    def quoted(line_start: re.Match[str]) -> str:
        cell = line_start[1].strip()
        is_name = cell in later_cells or (has_numbered_names and _NUMBERED.fullmatch(cell))
        return f'\n"{cell}"' if is_name else line_start[0]

    return re.sub(rf"\n *({marked})(?={gap})", quoted, f"\n{text}")[1:]
