"""What one adjustment term for each host adds to coordinates."""

from collections.abc import Callable

import numpy as np

from netsuit.evaluation.claims import Holds
from netsuit.numerics.scores import Errors
from netsuit.report.document import words
from netsuit.report.document.schema import (
    Axis,
    Block,
    Columns,
    KeyFigure,
    Plot,
    Remark,
    Section,
    Table,
)
from netsuit.report.document.words import count, duration, host, percent
from netsuit.report.sections.shared import charts
from netsuit.report.sections.shared.claims import cannot_tell, claim, marks
from netsuit.studies.context import Inapplicable
from netsuit.studies.lat import CLAIM_DRAWS, Adjustment, FlatAgainstDeep, Lat

PLAIN, FULL, SAMPLED = "Plain", "LAT", "Sampled LAT"
CLAIM = "2-D with sampled LAT has a lower 90th percentile error than plain 7-D"
LAT = (
    "The localised adjustment term (LAT) is half of a host's mean signed error. An estimate "
    "becomes the distance plus both hosts' terms, or stays as it was if that is not positive."
)


def present(study: Lat) -> Section:
    main, contests = study.main, study.contests
    before, after = main.plain.stress, main.full.stress
    finding = (
        f"With one extra number for each host, the stress of {main.label.partition(' (')[0]} "
        f"{words.change(before, after, words.stress)} on the measured pairs. "
        f"{claim(CLAIM, study.flat_is_better)}"
    )
    return Section(
        finding=finding,
        figures=(
            KeyFigure(label="Stress, plain", value=words.stress(before), hint=main.label),
            KeyFigure(label="With LAT", value=words.stress(after), hint="from all measured pairs"),
            KeyFigure(
                label="With sampled LAT",
                value=words.stress(main.sampled.stress),
                hint=f"from {count(study.probes, 'probe')} a host",
            ),
        ),
        blocks=(
            *_headline(contests, study.flat_is_better),
            _before_and_after(study.methods, study.probes),
            _stress_by_dimension(study),
            _gain_by_locality(study),
            _terms(study.methods, main),
        ),
        summary=marks(lat_2d_beats_plain_7d=study.flat_is_better)
        | {f"stress_{each.key}_lat": each.full.stress for each in study.methods},
    )


def _error_columns(errors: list[Errors]) -> Columns:
    return [
        ("Stress", "number", [each.stress for each in errors]),
        ("Median error", "share", [each.percentiles[50] for each in errors]),
        ("p90 error", "share", [each.percentiles[90] for each in errors]),
    ]


def _before_and_after(methods: list[Adjustment], probes: int) -> Table:
    def helped(adjusted: Callable[[Adjustment], Errors]) -> tuple[int, int]:
        pairs = [(adjusted(each), each.plain) for each in methods]
        return (
            sum(words.falls(old.stress, new.stress) for new, old in pairs),
            sum(words.falls(old.percentiles[50], new.percentiles[50]) for new, old in pairs),
        )

    stress, median = helped(lambda each: each.full)
    sampled_stress, sampled_median = helped(lambda each: each.sampled)
    errors = [e for each in methods for e in (each.plain, each.full, each.sampled)]
    return Table.of(
        "lat-errors",
        "Before and after",
        f"Of the {count(len(methods), 'method')}, LAT cuts the stress by over 2% for {stress}, and "
        f"the median error for {median}. Sampled LAT cuts the stress for {sampled_stress}, and the "
        f"median error for {sampled_median}.",
        [
            ("Method", "text", np.repeat([each.label for each in methods], 3)),
            ("Adjustment", "text", [PLAIN, FULL, SAMPLED] * len(methods)),
            *_error_columns(errors),
            ("Wrong nearest", "share", [each.nearest_loss for each in errors]),
        ],
        f"{LAT} Sampled LAT takes the mean over {count(probes, 'random host')}. All measured pairs "
        "are scored, and LAT saw them all. Theorem 4 promises lower stress for full LAT, and "
        "nothing for the other columns.",
    )


def _stress_by_dimension(study: Lat) -> Block:
    key, title, stresses = "stress-by-dimension", "Stress against dimension", study.by_dimension
    if not stresses:
        finding = "The paper's method needs a full matrix, and too few pairs were measured for one."
        return Remark(key=key, title=title, finding=finding)
    plain_best = min(stresses, key=lambda dimension: stresses[dimension].plain)
    lat_best = min(stresses, key=lambda dimension: stresses[dimension].full)
    curves = zip((PLAIN, FULL, SAMPLED), np.transpose(list(stresses.values())), strict=True)
    return Plot(
        key=key,
        title=title,
        finding=f"Plain coordinates do best in {plain_best}-D, with stress "
        f"{words.stress(stresses[plain_best].plain)}. With LAT the best is "
        f"{words.stress(stresses[lat_best].full)}, in {lat_best}-D.",
        method=f"{study.main.label}, as in the paper, on pairs that it saw. {charts.STRESS}",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Stress"),
        series=tuple(
            charts.series(variant, list(stresses), values, colour)
            for colour, (variant, values) in enumerate(curves)
        ),
    )


def _models(contest: FlatAgainstDeep) -> dict[str, Errors]:
    return {
        "7-D": contest.deep,
        "2-D + LAT": contest.flat_full,
        "2-D + sampled LAT": contest.flat_sampled,
        "7-D + sampled LAT": contest.deep_sampled,
    }


def _headline(contests: list[FlatAgainstDeep], holds: Holds | Inapplicable) -> list[Block]:
    key, title = "lat-headline", "Does 2-D + LAT beat plain 7-D?"
    if not contests:
        finding = "Seven dimensions fit so few hosts trivially. This needs at least 9 hosts."
        return [Remark(key=key, title=title, finding=finding)]
    rows = [(each.label, *model) for each in contests for model in _models(each).items()]
    labels, names, errors = map(list, zip(*rows, strict=True))
    no_test = ""
    if isinstance(holds, Inapplicable):
        no_test = f" That is no test of the claim: {holds.reason}."
    table = Table.of(
        key,
        title,
        " ".join(
            f"For {each.label}, nine pairs in ten are within "
            f"{percent(each.flat_sampled.percentiles[90])} in 2-D with sampled LAT, and within "
            f"{percent(each.deep.percentiles[90])} in plain 7-D."
            for each in contests
        )
        + no_test,
        [("Method", "text", labels), ("Model", "text", names), *_error_columns(errors)],
        "The paper made this claim for Virtual Landmarks, and it is judged on new probes and hosts "
        f"in each of {CLAIM_DRAWS} draws. The table has one draw. Least squares is the harder "
        "test, as it makes the most of seven dimensions. Both are scored on pairs that they saw.",
    )
    main = contests[0]
    cdfs = charts.error_cdfs(
        "lat-cdf",
        "Relative error with and without LAT",
        f"Nine pairs in ten are within {percent(main.flat_sampled.percentiles[90])} with 2-D + "
        f"sampled LAT, and within {percent(main.deep.percentiles[90])} with plain 7-D.",
        {name: each.percentiles for name, each in _models(main).items()},
        f"{main.label}.",
    )
    return [table, cdfs]


def _gain_by_locality(study: Lat) -> Block:
    key, title = "lat-gain", "The gain within and between clusters"
    if isinstance(study.medians, Inapplicable):
        return cannot_tell(key, title, study.medians)
    before, after = study.medians
    within, between = map(words.change, before, after, strict=False)
    places = ["Within clusters", "Between clusters"]
    return Plot(
        key=key,
        title=title,
        finding=f"With LAT the median error {within} within clusters, and {between} between them.",
        method=f"{study.main.label}, on pairs that it saw. {charts.RELATIVE_ERROR}",
        mark="bar",
        x=Axis(title="Pairs", kind="text"),
        y=Axis(title="Median relative error (%)", kind="share"),
        series=(charts.series(PLAIN, places, before, 0), charts.series(FULL, places, after, 1)),
    )


def _terms(methods: list[Adjustment], main: Adjustment) -> Table:
    order = np.argsort(-np.abs(main.terms), kind="stable")
    largest = main.terms[order[0]]
    return Table.of(
        "lat-terms",
        "Each host's term",
        f"For {main.label}, {host(order[0])} has the largest term, {duration(largest)}: plain "
        f"coordinates {'under' if largest > 0 else 'over'}estimate its RTTs.",
        [
            ("Host", "host", np.arange(len(order))),
            *((each.label, "ms", each.terms) for each in methods),
        ],
        f"{LAT} A large positive term often means a slow access link.",
        order=order,
    )
