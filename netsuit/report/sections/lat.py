"""What one adjustment term for each host adds to coordinates."""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import EMBEDDINGS, least_squares, virtual_landmarks
from netsuit.methods.lat import with_lat, with_sampled_lat
from netsuit.network.arrays import Floats, Ints
from netsuit.network.options import PAPER_DIMENSION
from netsuit.numerics import scores
from netsuit.numerics.models import Coordinates, Model
from netsuit.numerics.sampling import sample_partners
from netsuit.report import words
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import is_lower
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Summary, Table
from netsuit.report.words import count, duration, host, number, percent

PAPER_METHOD = virtual_landmarks.ALL_HOSTS_METHOD
PLAIN, FULL, SAMPLED = "Plain", "LAT", "Sampled LAT"
LAT = (
    "The localised adjustment term (LAT) is half of a host's mean signed error. An estimate "
    "becomes the distance plus both hosts' terms, or stays as it was if that is not positive."
)


@dataclass(frozen=True, eq=False)
class Errors:
    stress: float
    percentiles: Floats
    nearest_loss: float

    @classmethod
    def of(cls, rtt: Floats, estimate: Model) -> "Errors":
        score = scores.score(rtt, estimate)
        return cls(score.stress, scores.percentiles(score.errors), score.nearest.loss())


def _variants(rtt: Floats, plain: Model, sample: Ints) -> dict[str, Model]:
    return {PLAIN: plain, FULL: with_lat(rtt, plain), SAMPLED: with_sampled_lat(rtt, plain, sample)}


def run(context: Context) -> Result:
    rtt = context.rtt
    sample = sample_partners(rtt, context.options.lat_sample, context.rng("lat"))
    fits = {
        method.label: Coordinates(context.arrays[name])
        for method in EMBEDDINGS
        if (name := f"points-{method.key}") in context.arrays
    }
    errors = {}
    for position, (label, plain) in enumerate(fits.items()):
        context.progress(0.6 * position / len(fits), f"Adjusting: {label}")
        for variant, estimate in _variants(rtt, plain, sample).items():
            errors[label, variant] = Errors.of(rtt, estimate)

    context.progress(0.6, "Comparing dimensions")
    highest = min(max(PAPER_DIMENSION, context.dimension), context.hosts - 1)
    by_dimension = virtual_landmarks.fit_dimensions(rtt, range(2, max(highest, 2) + 1))
    headline, holds = _headline(context, by_dimension, sample, errors)
    before, after = errors[PAPER_METHOD.label, PLAIN], errors[PAPER_METHOD.label, FULL]
    sampled = errors[PAPER_METHOD.label, SAMPLED]
    blocks = (
        *headline,
        _before_and_after(errors, list(fits), sample.shape[1]),
        _stress_by_dimension(rtt, by_dimension, sample),
        _gain_by_locality(rtt, fits[PAPER_METHOD.label], context.arrays["labels"]),
        _terms(rtt, fits),
    )
    summary: Summary = {"lat_2d_beats_plain_7d": holds} | {
        f"stress_{method.key}_lat": errors[method.label, FULL].stress
        for method in EMBEDDINGS
        if method.label in fits
    }
    finding = (
        f"With one extra number for each host, the stress of Virtual Landmarks "
        f"{words.change(before.stress, after.stress)} {number(before.stress)} to "
        f"{number(after.stress)}."
    )
    if holds is not None:
        finding += (
            " On stress, the paper's claim that 2-D + LAT matches plain 7-D "
            f"{'holds' if holds else 'does not hold'} for that method on this network."
        )
    figures = (
        KeyFigure(label="Stress, plain", value=number(before.stress), hint=PAPER_METHOD.label),
        KeyFigure(label="With LAT", value=number(after.stress), hint="from all measured pairs"),
        KeyFigure(
            label="With sampled LAT",
            value=number(sampled.stress),
            hint=f"from {count(sample.shape[1], 'probe')} a host",
        ),
    )
    return Result(Section(finding=finding, figures=figures, blocks=blocks, summary=summary))


def _before_and_after(
    errors: dict[tuple[str, str], Errors], labels: list[str], probes: int
) -> Table:
    def helped(variant: str, measure: str) -> int:
        def value(each: Errors) -> float:
            return each.stress if measure == "stress" else each.percentiles[50]

        return sum(value(errors[m, variant]) < 0.98 * value(errors[m, PLAIN]) for m in labels)

    return parts.table(
        "lat-errors",
        "Before and after",
        f"Of {count(len(labels), 'method')}, LAT lowers stress by more than 2% for "
        f"{helped(FULL, 'stress')} and the median error for {helped(FULL, 'median')}. Sampled LAT "
        f"does so for {helped(SAMPLED, 'stress')} and {helped(SAMPLED, 'median')}.",
        [
            ("Method", "text", [label for label, _ in errors]),
            ("Adjustment", "text", [variant for _, variant in errors]),
            ("Stress", "number", [each.stress for each in errors.values()]),
            ("Median error", "share", [each.percentiles[50] for each in errors.values()]),
            ("p90 error", "share", [each.percentiles[90] for each in errors.values()]),
            ("Wrong nearest", "share", [each.nearest_loss for each in errors.values()]),
        ],
        f"{LAT} Sampled LAT takes the mean over {count(probes, 'random host')}. All measured pairs "
        "are scored, and LAT saw them all. Theorem 4 promises lower stress for full LAT, and "
        "nothing for the other columns.",
    )


def _stress_by_dimension(rtt: Floats, fits: dict[int, Coordinates], sample: Ints) -> Plot:
    stresses: dict[str, list[float]] = {PLAIN: [], FULL: [], SAMPLED: []}
    for plain in fits.values():
        for variant, estimate in _variants(rtt, plain, sample).items():
            stresses[variant].append(scores.stress(rtt, estimate))
    dimensions = list(fits)
    plain_best, lat_best = (int(np.argmin(stresses[variant])) for variant in (PLAIN, FULL))
    return Plot(
        key="stress-by-dimension",
        title="Stress against dimension",
        finding=f"Plain coordinates do best in {dimensions[plain_best]}-D, with stress "
        f"{number(stresses[PLAIN][plain_best])}. With LAT the best is "
        f"{number(stresses[FULL][lat_best])}, in {dimensions[lat_best]}-D.",
        method=f"{PAPER_METHOD.label}, as in the paper, on pairs that it saw. {parts.STRESS}",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Stress"),
        series=tuple(
            parts.series(variant, dimensions, values, colour)
            for colour, (variant, values) in enumerate(stresses.items())
        ),
    )


def _models(rtt: Floats, flat: Coordinates, deep: Coordinates, sample: Ints) -> dict[str, Model]:
    return {
        "7-D": deep,
        "2-D + LAT": with_lat(rtt, flat),
        "2-D + sampled LAT": with_sampled_lat(rtt, flat, sample),
        "7-D + sampled LAT": with_sampled_lat(rtt, deep, sample),
    }


def _headline(
    context: Context,
    by_dimension: dict[int, Coordinates],
    sample: Ints,
    known: dict[tuple[str, str], Errors],
) -> tuple[list[Block], bool | None]:
    rtt, key, title = context.rtt, "lat-headline", "Is 2-D + LAT as good as plain 7-D?"
    if context.hosts <= PAPER_DIMENSION + 1:
        finding = "Seven dimensions fit so few hosts trivially. This needs at least 9 hosts."
        return [Remark(key=key, title=title, finding=finding)], None

    fitted = Coordinates(context.arrays[f"points-{least_squares.METHOD.key}"])
    if context.dimension != PAPER_DIMENSION:
        fitted = least_squares.embed(rtt, PAPER_DIMENSION)
    contests = {
        PAPER_METHOD.label: (by_dimension[2], by_dimension[PAPER_DIMENSION]),
        least_squares.METHOD.label: (Coordinates(context.arrays["map"]), fitted),
    }
    scored = (
        {"7-D": PLAIN, "7-D + sampled LAT": SAMPLED} if context.dimension == PAPER_DIMENSION else {}
    )
    errors = {
        (label, name): known[label, scored[name]] if name in scored else Errors.of(rtt, estimate)
        for label, (flat, deep) in contests.items()
        for name, estimate in _models(rtt, flat, deep, sample).items()
    }
    holds, sentences = {}, []
    for label in contests:
        flat_stress, deep_stress = errors[label, "2-D + LAT"].stress, errors[label, "7-D"].stress
        better = is_lower(flat_stress, deep_stress)
        holds[label] = better is not False
        answer = "About as good" if better == "unclear" else "Yes" if better else "No"
        sentences.append(
            f"{answer} for {label}: stress {number(flat_stress)} against {number(deep_stress)}."
        )
    table = parts.table(
        key,
        title,
        " ".join(sentences),
        [
            ("Method", "text", [label for label, _ in errors]),
            ("Model", "text", [name for _, name in errors]),
            ("Stress", "number", [each.stress for each in errors.values()]),
            ("Median error", "share", [each.percentiles[50] for each in errors.values()]),
            ("p90 error", "share", [each.percentiles[90] for each in errors.values()]),
        ],
        "The paper made this claim for Virtual Landmarks. Least squares is the harder test, as it "
        "makes the most of seven dimensions. Both are scored on pairs that they saw.",
    )
    curves = {n: each.percentiles for (m, n), each in errors.items() if m == PAPER_METHOD.label}
    cdfs = parts.error_cdfs(
        "lat-cdf",
        "Relative error with and without LAT",
        f"Nine pairs in ten are within {percent(curves['2-D + sampled LAT'][90])} with 2-D + "
        f"sampled LAT, and within {percent(curves['7-D'][90])} with plain 7-D.",
        curves,
        f"{PAPER_METHOD.label}.",
    )
    return [table, cdfs], holds[PAPER_METHOD.label]


def _gain_by_locality(rtt: Floats, plain: Coordinates, labels: Ints) -> Block:
    key, title = "lat-gain", "The gain within and between clusters"
    before, after = (
        [scores.percentiles(e)[50] for e in parts.by_locality(scores.pair_errors(rtt, fit), labels)]
        for fit in (plain, with_lat(rtt, plain))
    )
    if np.isnan(before).any():
        finding = parts.NO_LOCALITY
        return Remark(key=key, title=title, finding=finding)
    within, between = (
        f"{words.change(old, new)} {percent(old)} to {percent(new)}"
        for old, new in zip(before, after, strict=True)
    )
    places = ["Within clusters", "Between clusters"]
    return Plot(
        key=key,
        title=title,
        finding=f"With LAT the median error {within} within clusters, and {between} between them.",
        method=f"{PAPER_METHOD.label}, on pairs that it saw. {parts.RELATIVE_ERROR}",
        mark="bar",
        x=Axis(title="Pairs", kind="text"),
        y=Axis(title="Median relative error (%)", kind="share"),
        series=(parts.series(PLAIN, places, before, 0), parts.series(FULL, places, after, 1)),
    )


def _terms(rtt: Floats, fits: dict[str, Coordinates]) -> Table:
    terms = {label: with_lat(rtt, plain).terms for label, plain in fits.items()}
    main = terms[PAPER_METHOD.label]
    order = np.argsort(-np.abs(main), kind="stable")
    direction = "under" if main[order[0]] > 0 else "over"
    return parts.table(
        "lat-terms",
        "Each host's term",
        f"For {PAPER_METHOD.label}, {host(order[0])} has the largest term, "
        f"{duration(main[order[0]])}: plain coordinates {direction}estimate its RTTs.",
        parts.ranked(
            [
                ("Host", "host", np.arange(len(rtt))),
                *((label, "ms", values) for label, values in terms.items()),
            ],
            order,
        ),
        f"{LAT} A large positive term often means a slow access link.",
    )
