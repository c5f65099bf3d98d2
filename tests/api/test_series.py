import numpy as np
import pandas as pd
import pytest
from scipy import signal

import gaussgraph as gg
from gaussgraph.cli.app import main
from gaussgraph.search import lags
from gaussgraph.treatments.clock import as_clock
from tests import designs
from tests.treatments import spoiled


def arrows(series):
    found = np.zeros((len(series.names),) * 2, bool)
    for earlier, later in series.temporal.edges:
        found[series.names.index(later), series.names.index(earlier)] = True
    return found


def f1(found, truth):
    return 2 * (found & (truth != 0)).sum() / (found.sum() + np.count_nonzero(truth))


def crossing(series):
    return [edge for edge in series.temporal.edges if edge[0] != edge[1]]


@pytest.fixture(scope="module")
def people():
    return designs.make("ml8", 0)


@pytest.fixture(scope="module")
def diary(people):
    beeps = np.tile(np.arange(60), 50)
    frame = pd.DataFrame(people["X"], columns=list("abcdefgh")).assign(who=people["id"], d=beeps // 10, b=beeps % 10)
    frame = frame.rename(columns={"d": "when", "b": "beep_of_day"}).assign(d=people["X"][:, 3], b=people["X"][:, 1])
    return frame.sample(frac=0.8, random_state=0).sort_index()


ROLES = {"subject": "who", "day": "when", "time": "beep_of_day"}


def test_the_regressions_are_least_squares_over_the_rows_seen():
    rng = np.random.default_rng(0)
    x, y, seen = rng.normal(size=(4, 50)), rng.normal(size=(2, 50)), rng.random((2, 50)) < 0.8
    found = lags.fitted(lags.Problem(x, y, seen, np.ones(2), (np.zeros(6), np.zeros(6))), np.array([0, 2, 5, 6, 7]))
    for slopes, columns, i in ((found.slopes[:2], [0, 2], 0), (found.slopes[2:], [1, 2, 3], 1)):
        np.testing.assert_allclose(slopes, np.linalg.lstsq(x[columns].T[seen[i]], y[i, seen[i]])[0])


@pytest.mark.parametrize(("p", "T", "least"), [(10, 1000, 0.95), (50, 500, 0.96), (300, 250, 0.85)])
def test_one_series(p, T, least):
    problem = designs.series(np.random.default_rng(0), p, T)
    series = gg.learn_series(problem["X"])
    assert f1(arrows(series), problem["B"]) > least and series.between is None
    assert f1(series.contemporaneous.precision.toarray() != 0, problem["K"]) > least
    errors = (series.temporal.coefficients() - problem["B"])[arrows(series) & (problem["B"] != 0)]
    assert np.sqrt(np.mean(errors**2) * T) < 1.15
    B, K = series.temporal.coefficients(), series.contemporaneous.precision.diagonal()
    directed = B / np.sqrt(np.outer(series.contemporaneous.covariance().diagonal(), K) + B**2)
    np.testing.assert_allclose(series.temporal.partial_directed_correlations(), directed, atol=1e-4)
    assert series.temporal.spectral_radius == pytest.approx(np.abs(np.linalg.eigvals(B)).max())


def test_units_and_order_do_not_matter():
    x = designs.make("t50_500", 0)["X"]
    first, second = gg.learn_series(x), gg.learn_series(5 - x[:, ::-1] * np.arange(1, 51))
    assert (arrows(first) == arrows(second)[::-1, ::-1]).all()


INDEPENDENT = {
    "AR(0.8)": lambda x, rng: spoiled.series(x, 0.8),
    "AR(2)": lambda x, rng: spoiled.series(x, 1.2, -0.5),
    "walks": lambda x, rng: spoiled.series(x, 1.0),
    "volatile": lambda x, rng: spoiled.series(spoiled.volatile(x, rng), 0.5),
    "skewed": lambda x, rng: np.exp(spoiled.series(x, 0.5)),
    "trends": lambda x, rng: spoiled.series(x, 0.5) + np.outer(np.arange(len(x)) / 100, rng.normal(size=20)),
    "gaps": lambda x, rng: spoiled.with_gaps(spoiled.series(x, 0.6), rng, 0.1),
    "one time's correlations": lambda x, rng: spoiled.series(spoiled.series(x.T, 0.9).T, 0.5),
    "band-passed": lambda x, rng: signal.filtfilt(*signal.butter(2, (0.04, 0.4), "band"), x, axis=0),
}


@pytest.mark.parametrize("kind", INDEPENDENT)
def test_independent_series_have_no_arrows(kind):
    rngs = map(np.random.default_rng, range(8))
    found = [gg.learn_series(INDEPENDENT[kind](rng.normal(size=(250, 20)), rng)) for rng in rngs]
    assert sum(bool(crossing(series)) for series in found) <= 2
    assert (found[0].scale == "changes") == (kind == "walks") and ("trends" in found[0].treatments) == (
        kind == "trends"
    )


def test_lags_are_chosen():
    x = np.random.default_rng(0).normal(size=(600, 6))
    x[3:, 1] += 0.4 * x[:-3, 0]
    series = gg.learn_series(x, lags="auto")
    assert series.lags == 3 and crossing(series) == [(0, 1)] and series.temporal.coefficients(3)[1, 0] > 0.3
    assert gg.learn_series(designs.make("t10_200", 0)["X"], lags="auto").lags == 1


def test_a_scan_of_low_rank_is_refused():
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=(200, 116)), axis=0)
    spectrum[:4] = spectrum[24:] = 0
    with pytest.raises(gg.InputError, match=r"span only 40 dimensions, as after a band-pass"):
        gg.learn_series(np.fft.irfft(spectrum, axis=0))


def test_forecasts_and_simulations_follow_the_process():
    problem = designs.series(np.random.default_rng(0), 5, 3000)
    series = gg.learn_series(x := problem["X"] + 10)
    B, Sigma, mean = series.temporal.coefficients(), series.contemporaneous.covariance(), x.mean(axis=0)
    ahead = series.forecast(2)
    np.testing.assert_allclose(ahead.mean, [mean + B @ (x[-1] - mean), mean + B @ B @ (x[-1] - mean)])
    np.testing.assert_allclose(ahead.variances[1], (Sigma + B @ Sigma @ B.T).diagonal(), rtol=1e-6)
    np.testing.assert_allclose(series.forecast(rows=x[:7]).mean[0], mean + B @ (x[6] - mean))
    again = gg.learn_series(rows := series.simulate(5000, rng=0))
    np.testing.assert_allclose(again.temporal.coefficients(), B, atol=0.05)
    np.testing.assert_allclose(rows.mean(axis=0), mean, atol=0.2)
    rising = gg.learn_series(x + 0.01 * np.arange(3000)[:, None]).forecast(100).mean[-1]
    np.testing.assert_allclose(rising, mean + 31, atol=0.3)


def test_many_subjects(people):
    series = gg.learn_series(np.split(people["X"], 50))
    assert (
        f1(arrows(series), people["B"]) > 0.85
        and f1(series.contemporaneous.precision.toarray() != 0, people["K"]) > 0.9
    )
    assert series.pairs == 50 * 59 and series.between.n == 50 and 0.05 < series.temporal_table()["spread"].mean() < 0.09
    assert series.temporal.edges == gg.learn_series(people["X"], subject=people["id"]).temporal.edges


def test_short_diaries_have_no_bias_and_honest_intervals():
    errors, covered = [], []
    for seed in range(6):
        problem, beeps = designs.people(rng := np.random.default_rng(seed), 80, 30, 5), np.tile(np.arange(30), 80)
        x = np.where(rng.random((2400, 1)) < 0.2, np.nan, problem["X"])
        table = gg.learn_series(x, subject=problem["id"], day=beeps // 10).temporal_table()
        truth = problem["B"][table["target"].astype(int), table["source"].astype(int)]
        errors.append((table["coefficient"] - truth)[table["source"] == table["target"]])
        covered.append((table["lower"] <= truth) & (truth <= table["upper"]))
    assert abs(np.mean(errors)) < 0.02 and np.mean(covered) > 0.9  # least squares is off by -0.07


def test_a_subjects_own_networks_beat_both_the_average_and_its_rows_alone():
    rng = np.random.default_rng(0)
    own = 0.3 * np.eye(4) + 0.13 * rng.normal(size=(40, 4, 4))
    rows = [designs.run(B, np.eye(4), 60, rng) for B in own]
    series = gg.learn_series(rows)
    shrunk = np.array([series.of(k).temporal.coefficients() for k in series.subjects])
    alone = np.array([np.linalg.lstsq(x[:-1] - x.mean(0), x[1:] - x.mean(0))[0].T for x in rows])
    assert np.std(shrunk - own) < 0.8 * min(np.std(alone - own), np.std(series.temporal.coefficients() - own))


def test_no_lag_crosses_a_night_a_subject_or_a_missed_beep(diary):
    series = gg.learn_series(diary, **ROLES)
    follows = (diary[["who", "when", "beep_of_day"]].diff() == (0, 0, 1)).all(axis=1)
    assert series.pairs == follows.sum() and series.names == tuple("acefghdb")
    stamps = pd.Timestamp("2024-02-26 09:00") + pd.to_timedelta(24 * diary["when"] + diary["beep_of_day"], unit="h")
    plain = diary.drop(columns=["when", "beep_of_day"])
    for frame, roles in (
        (diary.assign(who="p" + diary["who"].astype(str), when="day " + diary["when"].astype(str)), ROLES),
        (diary.assign(when=stamps.dt.strftime("%d.%m.%Y"), beep_of_day=stamps.dt.strftime("%I:%M %p")), ROLES),
        (plain.assign(sent=stamps), {"subject": "who", "time": "sent"}),
        (plain.assign(sent=stamps.astype(str)).rename(columns={"who": "id"}), {}),
    ):
        other = gg.learn_series(frame.sample(frac=1, random_state=1), **roles)
        assert other.pairs == series.pairs
        np.testing.assert_allclose(other.temporal.coefficients(), series.temporal.coefficients(), atol=2e-3)


def test_columns_that_count_time_are_no_variables(diary):
    monthly = diary.assign(when=(diary["when"] + diary["who"]) % 31 + 1, score=diary["who"] % 7 / 3)
    series = gg.learn_series(monthly, subject="who")
    assert series.pairs == gg.learn_series(diary, **ROLES).pairs and len(series.names) == 8
    assert "Set aside 'score': constant within subjects." in series.notes


def test_dates_put_the_rows_in_order_and_weekends_are_no_gaps():
    frame = pd.DataFrame(designs.make("t10_200", 0)["X"]).add_prefix("v")
    dated = frame.assign(Date=pd.bdate_range("2020-01-01", periods=200).strftime("%m/%d/%Y"))
    series = gg.learn_series(dated[::-1])
    assert series.pairs == 199 and series.temporal.edges == gg.learn_series(frame).temporal.edges


@pytest.mark.parametrize(
    "cells",
    [
        ["9", "10"],
        ["T9", "T10"],
        ["2023Q4", "2024Q1"],
        ["2023-12", "2024-01"],
        ["11:30 am", "1:00 pm"],
        ["31/01/24", "01/02/24"],
    ],
)
def test_times_as_text(cells):
    assert np.diff(as_clock("t", np.array(cells, object)).values) > 0


def test_short_subjects_are_named(diary):
    series = gg.learn_series(diary[(diary["who"] != 7) | (diary.index % 60 < 4)], **ROLES)
    assert 7 not in series.subjects and "Left out 1 subject with fewer than 6 usable pairs: 7." in series.notes


def small(**columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("xyz")).assign(**columns)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (small(t=[*range(39), 4]), {"time": "t"}, "Rows 5, 40 have the same 't'"),
        (
            small(t=np.arange(40) % 10, s=np.arange(40) // 20),
            {"time": "t", "subject": "s"},
            "Rows 1, 11 .* subject 0.*day=",
        ),
        (
            small(t=[f"T{k}" for k in range(39)] + ["later"]),
            {"time": "t"},
            "cannot be put in order: rows 40 have 'later'",
        ),
        (small(t=[f"{k % 10 + 1}/{k // 10 + 1}/2024" for k in range(40)]), {"time": "t"}, "day first or month first"),
        (small(t=[np.nan, *range(39)]), {"time": "t"}, "'t' is missing in rows 1,"),
        (small(d=np.arange(40) - (np.arange(40) == 9)), {"day": "d"}, "Too few usable pairs.*They are rows 10"),
        (small(), {"lags": 0}, "at least 1"),
        (small(), {"time": "when"}, "when"),
    ],
)
def test_refusals_name_the_rows(frame, options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.learn_series(frame, **options)


def test_the_command_writes_and_saves(diary, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    diary[diary["who"] < 13].to_csv("diary.csv", index=False)
    roles = [word for role, name in ROLES.items() for word in (f"--{role}", name)]
    outputs = "--save", "s.ggfit", "--report", "s.html", "--table", "subject=own.csv", "--forecast", "f.csv"
    main(["series", "diary.csv", *roles, "--steps", "2", "--methods", *outputs])
    printed, loaded = capsys.readouterr().out, gg.load("s.ggfit")
    assert str(loaded.summary(edges=15)) in printed and "Nickell" in printed and len(loaded.plot()) == 3
    np.testing.assert_allclose(pd.read_csv("f.csv")["forecast"][:16], loaded.forecast(2, subject=1).mean.ravel())
    assert pd.read_csv("own.csv")["subject"].nunique() == 12
    main(["series", "diary.csv", *roles, "--only", "3", "--simulate", "rows.csv", "--steps", "25"])
    assert pd.read_csv("rows.csv").shape == (25, 8) and "subject 3" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("cells", "kind", "steps"),
    [
        (np.array([20231230.0, 20231231, 20240102]), "dates", [86400, 172800]),
        (np.array([202311.0, 202312, 202401]), "months", [1, 1]),
        (np.array([202312.0, 202313, 202314]), "numbers", [1, 1]),
        (np.array(["12/1/2023", "1/1/2024", "2/1/2024"], object), "dates", [31 * 86400] * 2),
    ],
)
def test_compact_and_monthly_dates_are_read(cells, kind, steps):
    clock = as_clock("t", cells)
    assert clock.kind == kind and np.diff(clock.values).tolist() == steps


def test_a_column_of_durations_orders_the_rows():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((300, 3)), columns=list("abc"))
    frame.loc[1:, "b"] += 0.6 * frame["a"].to_numpy()[:-1]
    frame["since"] = pd.to_timedelta(np.arange(300), unit="h")
    assert crossing(gg.learn_series(frame.sample(frac=1, random_state=0), time="since")) == [("a", "b")]


def test_a_daily_rhythm_makes_no_arrows():
    rng = np.random.default_rng(0)
    person, day, beep = np.indices((30, 10, 8)).reshape(3, -1)
    rows = rng.standard_normal((2400, 4)) + 0.6 * np.sin(beep[:, None] * np.pi / 4 + np.arange(4))
    series = gg.learn_series(rows, subject=person, day=day, time=beep)
    assert not crossing(series) and "cycles" in series.treatments


@pytest.mark.parametrize("period", [2, 7, 12, 52])
def test_a_season_with_no_clock_makes_no_edges_and_is_forecast(period):
    rng = np.random.default_rng(period)
    steps = np.arange(603)[:, None]
    season = (np.cos(2 * np.pi * steps / period) + (steps % period == 0)) * rng.uniform(0.7, 1.5, 6)
    rows = signal.lfilter([1], [1, -0.4], rng.standard_normal((600, 6)), axis=0) + season[:600]
    rows[rng.random(rows.shape) < 0.02] = np.nan
    series = gg.learn_series(rows)
    assert f"cycle of {period} steps" in " ".join(series.notes) and f"{period} steps" in series.methods()
    assert len(crossing(series)) + len(series.contemporaneous.edges) <= 1
    assert abs(series.forecast(3).mean[2] - season[602]).mean() < 0.4
    kept = gg.learn_series(rows, detrend=False)
    assert len(crossing(kept)) + len(kept.contemporaneous.edges) > 5


def test_a_season_among_many_missed_rows():
    for seed in range(5):
        rng, steps = np.random.default_rng(seed), np.arange(300)
        rows = 0.05 * rng.standard_normal((300, 4)) + np.sin(2 * np.pi * steps[:, None] / 50 + np.arange(4))
        kept = rng.random(300) < 0.6
        assert np.isfinite(gg.learn_series(rows[kept], time=steps[kept], changes=False).forecast(2).mean).all()


def test_the_swings_of_an_autoregression_and_a_calendar_column_stay():
    rng = np.random.default_rng(0)
    for _ in range(10):
        rows = signal.lfilter([1], [1, -1.4, 0.8], rng.standard_normal((400, 5)), axis=0)
        assert "cycles" not in gg.learn_series(rows, lags=2).treatments
    weekend = np.arange(400)[:, None] % 7 > 4
    assert len(gg.learn_series(np.hstack((rows + 3 * weekend, weekend))).names) == 6


def test_wandering_levels_are_forecast_as_levels():
    rows = 100 + np.random.default_rng(0).standard_normal((500, 4)).cumsum(axis=0)
    ahead = gg.learn_series(rows).forecast(4)
    np.testing.assert_allclose(ahead.mean[0], rows[-1], atol=0.3)
    np.testing.assert_allclose(ahead.variances[3], 4, rtol=0.25)


def test_a_scan_of_few_dimensions_is_refused_even_if_rounded():
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal((200, 100)), axis=0)
    spectrum[30:] = 0
    with pytest.raises(gg.InputError, match="band-pass"):
        gg.learn_series(np.fft.irfft(spectrum, axis=0).round(3))
