"""Tables and charts by their keys, for notebooks and scripts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from netsuit.report import exports, figures
from netsuit.report.document import Block, Heatmap, Plot, Remark, Section
from netsuit.report.naming import Naming

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class Blocks:
    naming: Naming
    sections: Mapping[str, Section]

    @property
    def blocks(self) -> dict[str, Block]:
        return {block.key: block for each in self.sections.values() for block in each.blocks}

    @property
    def _keys_hint(self) -> str:
        return f"Keys for table(), frame() and figure(): {', '.join(self.blocks)}."

    def block(self, key: str) -> Block:
        if key not in (blocks := self.blocks):
            raise KeyError(f"{key!r} is none of {', '.join(blocks)}")
        return blocks[key]

    def table(self, key: str) -> dict[str, list[Any]]:
        """The columns of a table, the points of a plot or the cells of a heatmap, by heading."""
        if isinstance(block := self.block(key), Remark):
            raise KeyError(f"{key!r} has no table: {self.naming.text(block.finding)}")
        return exports.named_columns(block, self.naming)

    def frame(self, key: str) -> "DataFrame":
        """The same for pandas, which netsuit does not install."""
        from pandas import DataFrame

        return DataFrame(self.table(key))

    def figure(self, key: str) -> "Figure":
        from plotly.graph_objects import Figure

        if not isinstance(block := self.block(key), Plot | Heatmap):
            raise KeyError(f"{key!r} has no chart: {self.naming.text(block.finding)}")
        chart = Figure(figures.standalone(block, self.naming))
        return chart.update_layout(title=block.title, margin_t=80)
