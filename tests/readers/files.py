"""A small network, and ways to write any network down."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
from scipy.io import savemat

from netsuit import readers
from netsuit.network.read_options import ReadOptions
from netsuit.preparing import prepare
from netsuit.readers import Source

NAMES = ("Oslo", "São Paulo", "Zürich", "NA")
RTT = np.array(
    [
        [0, 210.5, 31.25, 180.5],
        [210.5, 0, 195.75, 1320.5],
        [31.25, 195.75, 0, 160],
        [180.5, 1320.5, 160, 0],
    ]
)


DEFAULTS = ReadOptions()


def read(sources, options=DEFAULTS, hosts=None):
    return prepare(readers.read(sources, options, hosts), options)


def read_array(values, names=None, options=DEFAULTS):
    return prepare(readers.read_array(values, names, options), options)


def read_files(folder, contents, hosts=None, **options):
    def stored(name, content):
        path = folder / f"upload-{len(list(folder.iterdir()))}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(name, path)

    files = contents if isinstance(contents, dict) else {"rtt": contents}
    sources = [stored(*file) for file in files.items()]
    return read(sources, ReadOptions(**options), hosts and stored("hosts", hosts))


def assert_network(reading, rtt=RTT, names=NAMES):
    """The same RTTs under the same names, or in the same order if `names` is None."""
    matrix = reading.network
    names = names or [str(number + 1) for number in range(len(rtt))]
    assert sorted(matrix.names) == sorted(names)
    order = [matrix.names.index(name) for name in names]
    expected = np.where(rtt > 0, rtt, np.nan)
    np.testing.assert_allclose(matrix.rtt[np.ix_(order, order)], expected, rtol=1e-12)


def note(reading, words):
    [found] = [note for note in reading.inspection.notes if words in note.text]
    return found


def frame(rtt=RTT, names=NAMES):
    return pd.DataFrame(rtt, list(names), list(names))


def pairs(rtt=RTT, names=NAMES):
    rows = [(names[i], names[j], rtt[i, j]) for i, j in np.argwhere(rtt > 0)]
    return pd.DataFrame(rows, columns=["source", "target", "rtt"])


def as_bytes(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def only(keep, rtt):
    return np.where(keep(np.ones_like(rtt)), rtt, np.nan)


def bare(rtt, **style):
    return pd.DataFrame(rtt).to_csv(header=False, index=False, **style)


LABELLED = {
    "both axes": lambda r, n: frame(r, n).to_csv(),
    "named corner": lambda r, n: frame(r, n).to_csv(index_label="from/to"),
    "no corner": lambda r, n: frame(r, n).to_csv(index_label=False),
    "columns reversed": lambda r, n: frame(r, n).iloc[:, ::-1].to_csv(),
    "top": lambda r, n: frame(r, n).to_csv(index=False),
    "left": lambda r, n: frame(r, n).to_csv(header=False),
    "right": lambda r, n: frame(r, n).assign(**{"": list(n)}).to_csv(index=False),
    "row numbers": lambda r, n: frame(r, n).reset_index(drop=True).to_csv(),
    "lower": lambda r, n: frame(only(np.tril, r), n).to_csv(),
    "upper": lambda r, n: frame(only(np.triu, r), n).to_csv(),
    "ragged lower": lambda r, n: lines([["", *n], *([n[i], *r[i, :i]] for i in range(len(r)))]),
    "ragged upper": lambda r, n: lines([["", *n], *([n[i], *r[i, i:]] for i in range(len(r)))]),
    "german": lambda r, n: frame(r, n).to_csv(sep=";", decimal=","),
    "spaces": lambda r, n: frame(r, n).to_csv(sep=" ", na_rep="NA", index_label=False),
    "pairs": lambda r, n: pairs(r, n).to_csv(index=False),
    "pairs with index": lambda r, n: pairs(r, n).to_csv(),
    "pairs reordered": lambda r, n: pairs(r, n).iloc[:, ::-1].to_csv(index=False, sep="\t"),
    "pairs without header": lambda r, n: pairs(r, n).to_csv(index=False, header=False),
    "json map": lambda r, n: json.dumps(frame(r, n).to_dict()),
    "json split": lambda r, n: frame(r, n).to_json(orient="split"),
    "json matrix": lambda r, n: json.dumps({"hosts": n, "rtt": r.tolist()}),
    "json records": lambda r, n: pairs(r, n).to_json(orient="records"),
    "json columns": lambda r, n: json.dumps(pairs(r, n).to_dict("list")),
    "json lines": lambda r, n: pairs(r, n).to_json(orient="records", lines=True),
    "parquet": lambda r, n: as_bytes(
        pl.DataFrame(pairs(r, n).to_dict("list"), strict=False).write_parquet
    ),
    "workbook": lambda r, n: as_bytes(frame(r, n).to_excel),
}
BARE = {
    "commas": bare,
    "tabs": lambda r: bare(r, sep="\t"),
    "savetxt": lambda r: as_bytes(lambda file: np.savetxt(file, r)),
    "decimal commas between spaces": lambda r: bare(r, sep=" ", decimal=",", na_rep="-1"),
    "lower": lambda r: bare(only(lambda ones: np.tril(ones, -1), r)),
    "upper": lambda r: bare(only(lambda ones: np.triu(ones, 1), r)),
    "ragged lower": lambda r: lines(r[i, : i + 1] for i in range(len(r))),
    "ragged upper": lambda r: lines((r[i, i:] for i in range(len(r))), " "),
    "json": lambda r: json.dumps(r.tolist()),
    "npy": lambda r: as_bytes(lambda file: np.save(file, r)),
    "mat 4": lambda r: as_bytes(lambda file: savemat(file, {"D": r, "n": len(r)}, format="4")),
    "mat": lambda r: as_bytes(lambda file: savemat(file, {"D": r, "n": len(r)})),
}
