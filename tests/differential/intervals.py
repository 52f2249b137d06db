"""Holds retally's intervals to the Python code that they replay, on seeded random data.

Usage: intervals.py [BINARY], where the default is $RETALLY. Exits 1 if anything differs.
"""

import hashlib
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from sklearn.utils import resample
from statsmodels.stats.proportion import proportion_confint

BINARY = os.path.abspath(sys.argv[1] if len(sys.argv) > 1 else os.environ["RETALLY"])
CHOICES = random.Random(2026)
RESAMPLES = 120
TAILS = [0.025, 0.975]


def make_data(seed, rows=60):
    """Sites lie within arms, and neither appears in sorted order."""
    rng = np.random.default_rng(seed)
    site = rng.permutation(np.arange(rows) % 11)
    y = rng.permutation(np.arange(rows) % 2)
    return pd.DataFrame({
        "site": [f"s{index}" for index in site],
        "arm": 10 - site % 3 * 4,
        "item": rng.integers(0, 3, rows),
        "y": y,
        "x": rng.lognormal(size=rows) + site / 5,
        "a": rng.normal(y, 1),
        "b": rng.normal(y, 1).round(),
    })  # fmt: skip


def columns(table):
    return {name: table[name].to_numpy() for name in table}


def wins(y, score):
    """One row for each positive and one column for each negative."""
    return (np.sign(score[y == 1][:, None] - score[y == 0]) + 1) / 2


def auc(y, score):
    return wins(y, score).mean() if 0 < y.sum() < len(y) else np.nan


STATISTICS = {
    "avg(x)": lambda d: d["x"].mean(),
    "sum(x) / count(*) - avg(a) filter (where y)": lambda d: d["x"].mean() - d["a"][d["y"] == 1].mean(),
    "stddev(x)": lambda d: d["x"].std(ddof=1),
    "median(x)": lambda d: np.median(d["x"]),
    "quantile(x, 0.8, 'hazen') filter (where not y)": lambda d: np.quantile(
        d["x"][d["y"] == 0], 0.8, method="hazen"
    ),
    "roc_auc(y, a) - roc_auc(y, b)": lambda d: auc(d["y"], d["a"]) - auc(d["y"], d["b"]),
    "pearson(x, a)": lambda d: np.corrcoef(d["x"], d["a"])[0, 1],
    "spearman(x, b)": lambda d: np.corrcoef(stats.rankdata(d["x"]), stats.rankdata(d["b"]))[0, 1],
    "trimmed_mean(x, 0.1)": lambda d: stats.trim_mean(d["x"], 0.1),
    "ols(x, vector(a, b), 1)": lambda d: np.linalg.lstsq(np.c_[np.ones(len(d["x"])), d["a"], d["b"]], d["x"])[
        0
    ][1],
}
QUANTILE_METHODS = [
    "linear",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "hazen",
    "weibull",
]
QUANTILE_METHODS += [
    "interpolated_inverted_cdf",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "nearest",
]


def sampler(name, seed):
    """A function that draws n indices below n, as an author's loop would."""
    if name == "numpy":
        rng = np.random.default_rng(seed)
        return lambda n: rng.integers(0, n, n)
    if name == "numpy-legacy":
        state = np.random.RandomState(seed)
        return lambda n: state.choice(n, n)
    twister = random.Random(seed)
    if name == "python":
        return lambda n: [twister.randrange(n) for _ in range(n)]
    return lambda n: twister.choices(range(n), k=n)


def split(data, rows, column, order):
    labels = list(dict.fromkeys(data[column][rows]))
    return [rows[data[column][rows] == label] for label in (sorted(labels) if order == "sorted" else labels)]


def draw_rows(data, draw, strata=None, cluster=(), order="sorted"):
    def within(rows, levels):
        if not levels:
            return rows
        members = split(data, rows, levels[0], order)
        return np.concatenate([within(members[index], levels[1:]) for index in draw(len(members))])

    rows = np.arange(len(data["x"]))
    parts = split(data, rows, strata, order) if strata else [rows]
    return np.concatenate([within(part, cluster) if cluster else part[draw(len(part))] for part in parts])


def take(data, rows):
    return {name: values[rows] for name, values in data.items()}


def percentile(values):
    return [*np.quantile(values, TAILS), np.std(values, ddof=1)]


def of_scipy(result):
    return [*result.confidence_interval, result.standard_error]


def toml(name, keys):
    def value(item):
        if isinstance(item, dict):
            return "{" + ", ".join(f"{key} = {value(inner)}" for key, inner in item.items()) + "}"
        return "[" + ", ".join(map(value, item)) + "]" if isinstance(item, list) else json.dumps(item)

    return f"[{name}]\n" + "".join(f"{key} = {value(item)}\n" for key, item in keys.items())


class Study:
    """A contract under construction, with what each claim's groups should come to."""

    def __init__(self, table):
        self.table, self.data = table, columns(table)
        self.text, self.expected, self.numbers = "", {}, itertools.count()

    def interval(self, **keys):
        name = f"i{next(self.numbers)}"
        self.text += toml(f"intervals.{name}", {"resamples": RESAMPLES} | keys if "seed" in keys else keys)
        return name

    def claim(self, value, interval, *expected, source="d", **keys):
        name = f"c{next(self.numbers)}"
        self.text += toml(f"claims.{name}", {"from": source, "value": value, "interval": interval} | keys)
        self.expected[name] = expected
        return name

    def verify(self):
        with tempfile.TemporaryDirectory() as folder:
            csv = self.table.to_csv(index=False).encode()
            Path(folder, "d.csv").write_bytes(csv)
            pin = toml("inputs.d", {"path": "d.csv", "sha256": hashlib.sha256(csv).hexdigest()})
            Path(folder, "retally.toml").write_text(f"format = 1\n{pin}{self.text}")
            run = subprocess.run(
                [BINARY, "verify", "--json"], cwd=folder, capture_output=True, text=True, check=False
            )
        assert run.returncode != 2, run.stderr
        return json.loads(run.stdout)["claims"]

    def differences(self):
        claims = self.verify()
        for name, expected in self.expected.items():
            groups = [claim for claim in claims if claim["name"] == name]
            for claim, figures in zip(groups, expected, strict=True):
                found = [*(claim.get("interval") or [np.nan] * 2), claim.get("se") or 0]
                agrees = np.allclose(found, figures, rtol=1e-9, atol=1e-10)
                yield (
                    None
                    if agrees
                    else f"{found} against {figures}: {claim['message']} in {claim['definition']}"
                )


def hand_written_loops(study):
    designs = [{}, {"cluster": ["site"]}, {"strata": "y"}, {"cluster": ["site"], "strata": "arm"}]
    designs += [{"cluster": ["site", "item"]}, {"cluster": ["site", "item", "y"], "strata": "arm"}]
    for rng, design in itertools.product(["numpy", "numpy-legacy", "python", "python-choices"], designs):
        design = design | ({"order": CHOICES.choice(["sorted", "appearance"])} if design else {})
        seed = CHOICES.randrange(2**32 if rng == "numpy-legacy" else 2**62)
        draw = sampler(rng, seed)
        samples = [take(study.data, draw_rows(study.data, draw, **design)) for _ in range(RESAMPLES)]
        rule, method = CHOICES.choice(QUANTILE_METHODS), CHOICES.choice(["percentile", "basic"])
        by_rule = study.interval(rng=rng, seed=seed, quantile=rule, method=method, **design)
        by_place = study.interval(rng=rng, seed=seed, positions=[3, 116], **design)
        for value, statistic in CHOICES.sample(list(STATISTICS.items()), 5):
            values = [statistic(sample) for sample in samples]
            ends, se = np.quantile(values, TAILS, method=rule), np.std(values, ddof=1)
            study.claim(
                value, by_rule, [*(2 * statistic(study.data) - ends[::-1] if method == "basic" else ends), se]
            )
            study.claim(value, by_place, [*np.sort(values)[[3, 116]], se])


def scipy_on_rows_and_clusters(study):
    rows = np.arange(len(study.table))
    designs = [({}, rows[:, None]), ({"cluster": "site"}, split(study.data, rows, "site", "sorted"))]
    for (design, members), method in itertools.product(designs, ["percentile", "basic", "bca"]):
        rng, argument = CHOICES.choice([("numpy", "rng"), ("numpy-legacy", "random_state")])
        seed, level = CHOICES.randrange(2**32), CHOICES.choice([0.8, 0.9, 0.95])
        interval = study.interval(rng=rng, seed=seed, method=method, level=level, **design)
        for value, statistic in STATISTICS.items():
            if method == "bca" and "roc_auc" in value:
                continue  # whether an area ties with the estimate depends on its last bit

            def on(drawn, statistic=statistic, members=members):
                return statistic(take(study.data, np.concatenate([members[index] for index in drawn])))

            options = {"n_resamples": RESAMPLES, "method": method, "confidence_level": level, argument: seed}
            study.claim(value, interval, of_scipy(stats.bootstrap([np.arange(len(members))], on, **options)))


def logit_slope(d):
    design, slopes = np.c_[np.ones(len(d["y"])), d["a"]], np.array([-0.5, 1.0])
    for _ in range(5):
        p = 1 / (1 + np.exp(-design @ slopes))
        slopes += np.linalg.solve(design.T * (p * (1 - p)) @ design, design.T @ (d["y"] - p))
    return slopes[1]


def bca_over_many_small_clusters():
    """Enough clusters that the jackknife takes its shortcuts, where SciPy leaves each one out."""
    table = make_data(11, rows=4300)[["x", "y", "a", "b"]]
    study = Study(table.assign(pair=(np.arange(len(table)) ** 0.92).astype(int)))
    pair = study.data["pair"]
    interval = study.interval(rng="numpy", seed=2, method="bca", cluster="pair")
    values = ["spearman(x, b)", "trimmed_mean(x, 0.1)", "ols(x, vector(a, b), 1)"]
    statistics = {value: STATISTICS[value] for value in values} | {"logit(y, a, 1)": logit_slope}
    for value, statistic in statistics.items():

        def on(drawn, statistic=statistic):
            copies = np.bincount(drawn, minlength=pair[-1] + 1)[pair]
            return statistic(take(study.data, np.arange(len(pair)).repeat(copies)))

        result = stats.bootstrap([np.unique(pair)], on, n_resamples=RESAMPLES, method="bca", rng=2)
        study.claim(value, interval, of_scipy(result))
    return study.differences()


def scipy_on_two_samples(study):
    y, x = study.data["y"], study.data["x"]
    for method, (draws, batch) in itertools.product(
        ["percentile", "bca"], [("by-stratum", None), ("by-resample", 1)]
    ):
        interval = study.interval(rng="numpy", seed=5, method=method, strata="item = 0", draws=draws)
        samples = [x[study.data["item"] != 0], x[study.data["item"] == 0]]
        options = {"n_resamples": RESAMPLES, "method": method, "rng": 5, "batch": batch}
        result = stats.bootstrap(samples, lambda a, b: a.mean() - b.mean(), **options)
        study.claim("avg(x) filter (where item) - avg(x) filter (where not item)", interval, of_scipy(result))
    interval = study.interval(rng="numpy", seed=5, method="bca")
    options = {"n_resamples": RESAMPLES, "rng": 5, "paired": True}
    result = stats.bootstrap([y, study.data["b"] > 0], lambda a, b: a.mean() - b.mean(), **options)
    study.claim("avg(y) - avg(b > 0)", interval, of_scipy(result))


def library_loops(study):
    table, x, y = study.table, study.data["x"], study.data["y"]

    def check(mean_of, rng="numpy-legacy", seed=9, **keys):
        state = np.random.RandomState(seed)
        values = [mean_of(state, index) for index in range(RESAMPLES)]
        study.claim("avg(x)", study.interval(rng=rng, seed=seed, **keys), percentile(values))

    check(lambda state, _: resample(x, random_state=state).mean())
    check(lambda state, _: resample(x, stratify=y, random_state=state).mean(), strata="y", draws="shuffled")
    check(lambda _, i: resample(x, random_state=i).mean(), seed=0, draws="seed-each")
    check(
        lambda _, i: resample(x, stratify=y, random_state=9 + i).mean(),
        strata="y",
        draws="shuffled-seed-each",
    )
    check(lambda state, _: table.sample(frac=1, replace=True, random_state=state).x.mean())
    check(
        lambda state, _: table.groupby("arm").sample(frac=1, replace=True, random_state=state).x.mean(),
        strata="arm",
    )
    means = np.random.default_rng(9).choice(x, (len(x), RESAMPLES)).mean(axis=0)
    check(lambda _, i: means[i], rng="numpy", draws="by-column")


def one_generator_and_undefined_resamples(study):
    rare = "roc_auc(_row <= 2, a)"
    label = (np.arange(len(study.table)) < 2).astype(int)
    for rng, undefined in itertools.product(["numpy", "python"], ["skip", "redraw"]):
        interval, draw = study.interval(rng=rng, seed=3, reseed=False, undefined=undefined), sampler(rng, 3)
        areas = (auc(label[rows], study.data["a"][rows]) for rows in map(draw, itertools.repeat(len(label))))
        if undefined == "skip":
            areas = itertools.islice(areas, RESAMPLES)
        study.claim(rare, interval, percentile(list(itertools.islice(filter(np.isfinite, areas), RESAMPLES))))
        for size in [17, 1, 4] * 7:
            draw(size)
        groups = [group.to_numpy() for _, group in study.table.groupby("arm").x]
        expected = [percentile([x[draw(len(x))].mean() for _ in range(RESAMPLES)]) for x in groups]
        study.claim("avg(x)", interval, *expected, by="arm", discard=[{"resamples": 7, "sizes": [17, 1, 4]}])


def through_tables(study):
    sql = "select site, avg(x) as score from d group by site"
    study.text += toml("tables.sites", {"sql": sql})
    rows = np.arange(len(study.table))
    sites = split(study.data, rows, "site", "sorted")
    for cluster in [["site"], ["site", "item"]]:
        draw = sampler("numpy", 4)

        def score(site, cluster=cluster, draw=draw):
            items = split(study.data, site, "item", "sorted")
            kept = np.concatenate([items[index] for index in draw(len(items))]) if cluster[1:] else site
            return study.data["x"][kept].mean()

        scores = [[score(sites[index]) for index in draw(len(sites))] for _ in range(RESAMPLES)]
        interval = study.interval(rng="numpy", seed=4, resample="d", cluster=cluster)
        study.claim(
            "trimmed_mean(score, 0.25)",
            interval,
            percentile(stats.trim_mean(scores, 0.25, 1)),
            source="sites",
        )
    draw = sampler("numpy", 4)
    samples = (study.table.iloc[draw_rows(study.data, draw, strata="site")] for _ in range(RESAMPLES))
    expected = percentile([sample.groupby("site").x.mean().mean() for sample in samples])
    study.claim(
        "avg(score)",
        study.interval(rng="numpy", seed=4, resample="d", strata="site"),
        expected,
        source="sites",
    )


def analytic_methods(study):
    x, y, a, b = (study.data[name] for name in "xyab")
    for level in [0.5, 0.95, 0.999]:

        def normal(centre, se, level=level):
            return [*stats.norm.interval(level, centre, se), se]

        def check(value, method, expected, level=level, **keys):
            study.claim(value, study.interval(method=method, level=level, **keys), expected)

        check("avg(x)", "t", [*stats.ttest_1samp(x, 0).confidence_interval(level), stats.sem(x)])
        check("avg(x) filter (where y)", "normal", normal(x[y == 1].mean(), stats.sem(x[y == 1])))
        groups = {"groups": pd.factorize(study.data["site"])[0]}
        robust = sm.OLS(x, np.ones(len(x))).fit(cov_type="cluster", cov_kwds=groups)
        check("avg(x)", "normal", normal(x.mean(), robust.bse[0]), cluster="site")
        for (method, twin), cut in itertools.product(
            [("wilson", "wilson"), ("clopper-pearson", "beta")], [0, 2, 999]
        ):
            share = np.mean(x > cut)
            ends = proportion_confint(np.sum(x > cut), len(x), 1 - level, twin)
            check(f"avg(x > {cut})", method, [*ends, np.sqrt(share * (1 - share) / len(x))])
        for value, pairs in [
            ("roc_auc(y, b)", wins(y, b)),
            ("roc_auc(y, a) - roc_auc(y, b)", wins(y, a) - wins(y, b)),
        ]:
            variance = sum(means.var(ddof=1) / len(means) for means in (pairs.mean(0), pairs.mean(1)))
            low, high, se = normal(pairs.mean(), np.sqrt(variance))
            check(value, "delong", [low, high, se] if "-" in value else [max(low, 0), min(high, 1), se])


def is_outside(figures, band):
    return (figures < band[0]) | (figures > band[1])


def bands_miss_about_one_honest_run_in_a_thousand():
    """Makes 10,000 honest runs on each of six samples, and counts those with a figure outside its band."""
    runs, resamples, methods, misses = 10_000, 200, ["percentile", "basic", "bca"], {}
    for seed in range(6):
        study, rng = Study(make_data(seed, rows=22)), np.random.default_rng(seed)
        x = study.data["x"]
        for method in methods:
            study.claim("avg(x)", study.interval(method=method, resamples=resamples))
        bands = [claim["bands"] for claim in study.verify()]
        values = np.sort(x[rng.integers(0, len(x), (runs, resamples, len(x)), np.uint8)].mean(axis=2))
        bias, u = stats.norm.ppf((values < x.mean()).mean(axis=1, keepdims=True)), x - x.mean()
        z = bias + stats.norm.ppf(TAILS)
        adjusted = stats.norm.cdf(bias + z / (1 - z * (u**3).sum() / (6 * (u**2).sum() ** 1.5)))
        plain = np.quantile(values, TAILS, axis=1)
        corrected = np.transpose([np.quantile(run, q) for run, q in zip(values, adjusted)])
        outside = {"se": is_outside(values.std(axis=1, ddof=1), bands[0]["se"])}
        for method, band, ends in zip(methods, bands, [plain, 2 * x.mean() - plain[::-1], corrected]):
            outside[method] = is_outside(ends[0], band["low"]) | is_outside(ends[1], band["high"])
        for name, missed in outside.items():
            misses.setdefault(name, []).append(missed.mean())
    for name, shares in misses.items():
        rate = 1000 * np.mean(shares)
        print(f"{name}: {rate:.2f} honest runs in 1,000 would be refuted")
        # Sixty or so misses are expected, and the bands have noise of their own.
        yield None if 0.3 < rate < 2 else f"the {name} bands miss {rate:.2f} in 1,000"


def bands_catch_ignored_clusters():
    """Forty sites of ten rows, where the site explains a fifth of the variance."""
    rng, site = np.random.default_rng(1), np.arange(400) // 10
    x = rng.normal(0, 0.5, 40)[site] + rng.normal(size=400)
    study = Study(pd.DataFrame({"site": site, "x": x}))
    interval = study.interval(cluster="site", resamples=1000)
    for sample in [x.reshape(40, 10).mean(axis=1), x]:
        for _ in range(50):
            ends = np.quantile(rng.choice(sample, (1000, len(sample))).mean(axis=1), TAILS)
            study.claim("avg(x)", interval, reported_interval=[f"{end:.4f}" for end in ends])
    statuses = [claim["status"] for claim in study.verify()]
    honest, careless = statuses[:50].count("consistent"), statuses[50:].count("refuted")
    print(f"{honest} of 50 intervals over sites are consistent, and {careless} of 50 over rows are refuted")
    yield None if honest >= 49 and careless == 50 else "the bands do not tell sites from rows"


def main():
    families = [hand_written_loops, scipy_on_rows_and_clusters, scipy_on_two_samples, library_loops]
    families += [one_generator_and_undefined_resamples, through_tables, analytic_methods]
    outcomes = []
    for seed, family in enumerate(families):
        study = Study(make_data(seed))
        family(study)
        outcomes += [difference and f"{family.__name__}: {difference}" for difference in study.differences()]
    outcomes += bca_over_many_small_clusters()
    outcomes += [*bands_miss_about_one_honest_run_in_a_thousand(), *bands_catch_ignored_clusters()]
    differences = [outcome for outcome in outcomes if outcome]
    print(
        *differences, f"{len(outcomes) - len(differences)} of {len(outcomes)} interval checks hold", sep="\n"
    )
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
