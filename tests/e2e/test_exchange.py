"""Importing and exporting other tuners' results, and merging."""

import gzip
import json

import h5py
import pytest
from harness import PUBLIC_DATA
from other_tuners import ROWS, cache, columns, imported, ktt_row, t4_row

RIGHT = [
    (64, "a", "ok", 2),
    (32, "a", "ok", 1),
    (32, "b", "compile_error", None),
    (64, "b", "launch_error", None),
]
needs_public_data = pytest.mark.skipif(
    not (PUBLIC_DATA / "results").is_dir(), reason="needs ../shared/results"
)


def outcomes(tutti, results):
    return columns(tutti, results, "x", "kind", "status", "time_ms")


def test_a_cache_keeps_its_phases_metrics_and_samples(tutti):
    assert outcomes(tutti, imported(tutti, cache())) == RIGHT
    with h5py.File(tutti.folder / "r.h5") as file:
        campaign = file["campaigns/0"]
        assert list(campaign["samples_ms"]) == [1.5, 2, 2.5]
        assert list(campaign["trials/compile_ms"]) == [900, 0, 500, 0]
        assert list(campaign["trials/benchmark_ms"]) == [6, 100, 0, 0]
        assert list(campaign["trials/GFLOP%2Fs"][:2]) == [50, 100]
        assert list(campaign["problem_size"]) == [128, 128]


@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: text[:-2] + ",",
        lambda text: text[:-2] + ',\n"16,a": {"x": 16, "kind": "a", "time": 0.0',
        lambda text: text[:-1],
        lambda text: "\ufeff" + text.replace(", ", ",\r\n"),
        lambda text: text.replace("50.0", "NaN").replace("100.0", "-Infinity"),
        lambda text: json.dumps(dict(reversed(json.loads(text).items()))),
    ],
    ids=["unclosed", "cut in a row", "half closed", "BOM and CRLF", "NaN", "header last"],
)
def test_an_untidy_cache_gives_the_same_results(tutti, untidy):
    assert outcomes(tutti, imported(tutti, untidy(json.dumps(cache())))) == RIGHT


def test_gzip_is_told_from_the_content_and_a_nameless_device_gets_a_name(tutti):
    (tutti.folder / "café 1.json").write_bytes(gzip.compress(json.dumps(cache(device_name="")).encode()))
    tutti.run("import", "café 1.json", "-o", "a.h5")
    tutti.run("import", "café 1.json", "-o", "b.h5", "--device", "GPU B")
    assert [tutti.best(name)[0]["device"] for name in ("a.h5", "b.h5")] == ["café 1", "GPU B"]
    assert "--overwrite" in tutti.run("import", "café 1.json", "-o", "a.h5", code=2).stderr


def test_a_rate_as_objective_is_maximised(tutti):
    rows = [
        {"x": 1, "time": 1.0, "GB/s": 5},
        {"x": 2, "time": 2.0, "GB/s": 9},
        {"x": 3, "GB/s": "InvalidConfig"},
    ]
    assert tutti.best(imported(tutti, cache(rows, ["x"], objective="GB/s")))[0]["parameters"] == {"x": 2}


def test_numbers_written_as_text_are_numbers(tutti):
    times = ["1.5", " 2e-1 ", "1.5 ms", "inf"]
    rows = [{"x": x, "time": time} for x, time in enumerate(times)]
    for document in [
        cache(rows, ["x"]),
        {"results": [t4_row(row["x"], "correct", row["time"]) for row in rows]},
    ]:
        found = columns(tutti, imported(tutti, document), "status", "time_ms")
        assert found == [("ok", 1.5), ("ok", 0.2), ("launch_error", None), ("launch_error", None)]


def test_where_spells_a_metric_with_underscores(tutti):
    results = imported(tutti, cache())
    assert tutti.best(results, "--where", "GFLOP_s < 60")[0]["parameters"] == {"x": 64, "kind": "a"}
    assert (
        "write 'GFLOP/s' as GFLOP_s" in tutti.run("best", results, "--where", "GFLOP/s < 60", code=2).stderr
    )


def test_t4_units_failures_and_repeats(tutti):
    rows = [
        t4_row(8, "correct", 2000, compilation_time=7000),
        t4_row(4, "correct", 3, unit="miliseconds"),
        t4_row(2, "compile", "CompilationFailedConfig"),
        t4_row(1, "timeout", 0),
        t4_row(5, "correct", 1) | {"correctness": 0},
        t4_row(8, "correct", 1),
    ]
    results = imported(tutti, {"results": rows, "metadata": {"timeunit": "microseconds"}})
    assert columns(tutti, results, "x", "status", "time_ms", "compile_ms") == [
        (8, "ok", 2, 7),
        (4, "ok", 3, 0),
        (2, "compile_error", None, 0),
        (1, "timeout", None, 0),
        (5, "wrong_result", None, 0),
    ]
    with h5py.File(tutti.folder / results) as file:
        assert list(file["campaigns/0/parameters/0/value"].asstr()) == ["1", "2", "4", "5", "8"]


def test_ktt_failures_do_not_win_with_their_duration_of_zero(tutti):
    rows = [ktt_row(1, "Ok", 1500), ktt_row(2, "ComputationFailed", 0), ktt_row(3, "ValidationFailed", 1)]
    results = imported(tutti, {"Metadata": {"Device": "GPU K", "TimeUnit": "Microseconds"}, "Results": rows})
    assert columns(tutti, results, "device", "status", "time_ms", "compile_ms", "registers") == [
        ("GPU K", "ok", 1.5, 7, 21),
        ("GPU K", "launch_error", None, 7, 21),
        ("GPU K", "wrong_result", None, 7, 21),
    ]


BAD_FILES = {
    "valid JSON": b"x,time\n1,2\n",
    "line 2": b'{"cache": {"1":\n}}',
    "no member": b"[1, 2]",
    "no results": b'{"results": []}',
    "no tune_params_keys": b'{"cache": {"1": {"x": 1}}}',
    "is truncated": json.dumps({"results": [t4_row(1, "correct", 1)] * 2}).encode()[:-20],
    "result 2: it has no value for 'x'": json.dumps(
        {"results": [t4_row(1, "correct", 1), t4_row(1, "correct", 1) | {"configuration": {"y": 1}}]}
    ).encode(),
    "unknown unit": json.dumps({"results": [t4_row(1, "correct", 1, unit="weeks")]}).encode(),
    "gzip data is truncated": gzip.compress(json.dumps(cache()).encode())[:-30],
    "limit of 10,000": json.dumps(dict.fromkeys(range(10_001))).encode(),
    "limit of 64": b"[" * 100_000,
    "limit of 16 MiB": gzip.compress(b" " * 2**20) * 5000,
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_gets_one_message_and_no_output(tutti, cause):
    (tutti.folder / "bad.json").write_bytes(BAD_FILES[cause])
    (message,) = tutti.run("import", "bad.json", "-o", "r.h5", code=2).stderr.splitlines()
    assert "bad.json" in message and cause in message
    assert not list(tutti.folder.glob("r.h5*"))


@pytest.mark.parametrize("form", ["t4", "kernel-tuner"])
def test_an_export_imports_as_it_was(tutti, form):
    crash = {"time": "RuntimeFailedConfig", "tutti_status": "crash", "tutti_message": 'a "b"\n\0é'}
    rows = [
        *ROWS,
        {"x": 1e-05, "kind": True, **crash},
        {"x": 2.0, "kind": "<,>", "time": 3.0, "energy_j": 0.25},
    ]
    text = tutti.run("export", imported(tutti, cache(rows)), "--format", form).stdout
    names = [
        "x",
        "kind",
        "device",
        "status",
        "message",
        "time_ms",
        "spread_ms",
        "GFLOP/s",
        "compile_ms",
        "energy_j",
    ]
    assert columns(tutti, imported(tutti, text, "again"), *names) == columns(tutti, "r.h5", *names)
    assert columns(tutti, "again.h5", "status", "message")[4] == ("crash", crash["tutti_message"])
    if form == "kernel-tuner":
        assert list(json.loads(text)["cache"]) == list(cache(rows)["cache"])
        assert text.endswith("}}\n}\n")


@needs_public_data
def test_t4_passes_its_schema(tutti):
    jsonschema = pytest.importorskip("jsonschema")
    document = json.loads(tutti.run("export", imported(tutti, cache()), "--format", "t4").stdout)
    jsonschema.validate(document, json.loads((PUBLIC_DATA / "results/t4-schema.json").read_text()))
    assert [row["invalidity"] for row in document["results"]] == ["correct", "correct", "compile", "runtime"]


@needs_public_data
@pytest.mark.parametrize(
    ("name", "counts", "best_ms"),
    [
        ("kernel_tuner_cache", "4,362 results, 4,201 valid", 0.5536),
        ("t4", "4,362 results, 4,201 valid", 0.5536),
        ("ktt", "4,092 results, 3,818 valid", 7.2242),
    ],
)
def test_published_results(tutti, name, counts, best_ms):
    assert counts in tutti.run("import", PUBLIC_DATA / f"results/{name}.json.gz", "-o", "r.h5").stdout
    assert tutti.best("r.h5")[0]["time_ms"] == pytest.approx(best_ms, abs=5e-5)


def test_merge_rewards_no_luck_and_hides_no_failure(tutti):
    later = [
        {"kind": "c", "x": 16, "time": 4.0, "watts": 7},
        {"kind": "a", "x": 64, "time": 0.1},
        {"kind": "a", "x": 32, "time": "RuntimeFailedConfig"},
        {"kind": "b", "x": 32, "time": 0.1},
    ]
    inputs = imported(tutti, cache(), "a"), imported(tutti, cache(later, ["kind", "x"]), "b")
    assert "3 results repeat" in tutti.run("merge", *inputs, "-o", "m.h5").stderr
    assert outcomes(tutti, "m.h5") == [
        RIGHT[0],
        (32, "a", "launch_error", None),
        *RIGHT[2:],
        (16, "c", "ok", 4),
    ]
    assert columns(tutti, "m.h5", "GFLOP/s", "watts")[::4] == [(50, None), (None, 7)]


def test_merge_keeps_models_and_problems_apart(tutti):
    variants = [cache(), cache(device_name="GPU B"), cache(problem_size=64)]
    inputs = [imported(tutti, variant, f"in{k}") for k, variant in enumerate(variants)]
    tutti.run("merge", *inputs, "-o", inputs[0], "--overwrite")
    assert [best["device"] for best in tutti.best(inputs[0])] == ["GPU A", "GPU B", "GPU A"]
    assert outcomes(tutti, inputs[0]) == RIGHT * 3


def test_merge_names_another_kernel_or_other_parameters(tutti):
    first = imported(tutti, cache(), "a")
    for other, cause in [
        (cache(kernel_name="sharpen"), "'sharpen', not 'blur'"),
        (cache(names=["x"]), "'x', not 'kind, x'"),
    ]:
        assert cause in tutti.run("merge", first, imported(tutti, other, "b"), "-o", "m.h5", code=2).stderr
    assert not (tutti.folder / "m.h5").exists()
