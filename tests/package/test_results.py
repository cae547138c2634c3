import csv
import html
from pathlib import Path

import doubling
import pandas as pd
import pytest

import tutti


@pytest.fixture(scope="module")
def results():
    job = doubling.job([2, 1, 3], constants={"size": [10, 20]}, metrics={"rate": "size / time_ms"}, samples=3)
    return tutti.tune(job.set("measure.finalists", 2))


@pytest.fixture(scope="module")
def single():
    return tutti.tune(doubling.job([2, 1]))


def test_trials_are_the_export_of_all_campaigns(results):
    results.export("r.csv")
    exported = list(csv.DictReader(open("r.csv")))
    assert list(results.trials.columns) == list(exported[0])
    # The export mixes the campaigns in order of evaluation.
    exported.sort(key=lambda row: row["campaign"])
    assert results.trials["status"].tolist() == [row["status"] for row in exported]
    valid = results.trials.query("status == 'ok'").sort_values(["size", "p"])
    assert valid[["size", "p", "rate"]].values.tolist() == [[10, 1, 10], [10, 2, 5], [20, 1, 20], [20, 2, 10]]
    assert results.trials["time_ms"].dtype == float and results.trials["p"].dtype == int


def test_samples_refer_to_trials(results):
    joined = results.samples.join(results.trials["p"], on="trial")
    assert len(joined) == 12 and (joined["time_ms"] == joined["p"]).all()
    assert joined["sample"].tolist() == [0, 1, 2] * 4


def test_winners_and_queries(results):
    assert results.winners[["p", "size"]].values.tolist() == [[1, 10], [1, 20]]
    assert results.top(5, where="size == 20", metric="rate")["p"].tolist() == [2, 1]
    assert results.top(where="p > 9").empty
    assert [it["gain"] for it in results.standings()] == [2, 2]
    assert "Winner" in str(results)
    with pytest.raises(tutti.InputError, match="2 campaigns"):
        _ = results.best


def test_explanations_and_added_metrics(results):
    explanation = results.explain(problem={"size": 20}, metric={"twice": "2 * rate"})
    winner, baseline = explanation.campaigns[0]["configurations"]
    assert (winner["metrics"]["twice"], baseline["metrics"]["twice"]) == (40, 20)
    assert "baseline" in str(explanation)
    assert results.top(1, metric="m = p * size", maximize=True)["m"].tolist() == [20, 40]
    with pytest.raises(tutti.InputError, match="no PTX"):
        results.assembly("ptx", campaign=0)


def test_saved_results_open_as_they_were(results):
    results.save("r.h5")
    pd.testing.assert_frame_equal(tutti.open("r.h5").trials, results.trials)
    with pytest.raises(tutti.InputError, match="overwrite"):
        results.save("r.h5")
    with pytest.raises(tutti.InputError, match="none.h5"):
        tutti.open("none.h5")


def test_a_running_job_opens():
    counts = []

    def look(progress):
        if progress.finished == 1 and not counts:
            counts.append(len(tutti.open("r.h5").trials))
            Path("go").touch()

    tutti.tune(doubling.job([2, 1], doubling.SECOND_WAITS), output="r.h5", progress=look)
    assert counts == [1]


def test_compare_and_merge_take_results_or_paths(single):
    tutti.tune(doubling.job([5, 2]), output="other.h5")
    assert tutti.compare(single, "other.h5")[["a.time_ms", "b.time_ms", "ratio"]].values.tolist() == [
        [1, 2, 2]
    ]
    assert sorted(tutti.merge(single, "other.h5").trials["p"]) == [1, 2, 5]
    with pytest.raises(tutti.InputError, match="--format"):
        single.export("r.x", "xml")


def test_the_report_stays_inside_its_frame(single):
    report = single.report("r.html")
    assert report.html == Path("r.html").read_text() and "twice" in report.html
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == report.html


def test_plots_show_the_valid_rows(results, single):
    assert [line.get_ydata()[-1] for line in results.plot_progress().lines] == [1, 1]
    assert sum(bar.get_height() for bar in results.plot_distribution().patches) == 4
    assert results.plot_parameters("p").collections[0].get_offsets()[:, 1].tolist() == [1, 2]
    assert single.plot_parameters("p", "status").images[0].get_array().tolist() == [[1, 2]]
