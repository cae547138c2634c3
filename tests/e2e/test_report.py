"""best, export, compare, status and report on imported results, and the report in a real browser."""

import gzip
import html
import json
import re
import shutil
import subprocess

import pytest
from harness import PUBLIC_DATA
from kernels import argument, write_job

MARKUP = "<img src=x onerror='window.hacked=1'></script></title></pre>&amp;{}"
FORMULA = "=HYPERLINK(A1)"
BLOCKS = [8, 16, 128, 256]
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")

# Runs inside a copy of the report, and leaves what it finds in the page for --dump-dom.
PROBE = """<script>
const blocked = [];
document.addEventListener("securitypolicyviolation", (event) => blocked.push(event.blockedURI));
window.addEventListener("load", () => {
  const title = [...document.querySelectorAll("h3")].find((one) => one.textContent === "Leaders");
  const table = title.closest("figure").querySelector("table");
  const heading = [...table.rows[0].cells].find((one) => one.textContent === "block");
  const blockOf = (row) => Number(row.cells[heading.cellIndex].textContent);
  const column = () => [...table.tBodies[0].rows].map(blockOf);
  const orders = [column()];
  for (const _ of [1, 2]) { heading.firstChild.click(); orders.push(column()); }
  const closed = !document.getElementById("c1").open;
  document.querySelector("a[href='#c1']").click();
  document.documentElement.style.width = "390px";
  const scaleOf = (matrix) => Math.hypot(matrix.a, matrix.b);
  const sizeOf = (text) => parseFloat(getComputedStyle(text).fontSize) * scaleOf(text.getCTM());
  const box = table.parentNode;
  document.body.textContent = JSON.stringify({
    orders, blocked, hacked: "hacked" in window, opened: closed && document.getElementById("c1").open,
    smallest: Math.min(...[...document.querySelectorAll("#c0 text, section text")].map(sizeOf)),
    scrolls: getComputedStyle(box).maxHeight !== "none",
    requests: performance.getEntriesByType("resource").map((entry) => entry.name),
    external: document.querySelectorAll("[src], link, img, iframe, [href]:not([href^='#'])").length,
    cards: [...document.querySelectorAll("h3")].map((one) => one.textContent),
    drawn: [...document.querySelectorAll("#c0 svg")].filter((svg) => svg.getBBox().height > 0).length,
    texts: [...document.querySelectorAll("h1, td, th, pre")].map((one) => one.textContent),
  });
});
</script>"""


def imported(tutti, name, device="GPU", time_of=None, tile="tile", tiles=(1, 2), kernel="blur", message=""):
    """Results of a block and a tile parameter; the largest block fails with the last tile."""
    time_of = time_of or (lambda block, k: 1 + abs(block - 128) / 100 + k)
    cache = {}
    for block in BLOCKS:
        for k, value in enumerate(tiles):
            time = time_of(block, k)
            row = {"time": time, "times": [time * (1 + n / 1000) for n in range(-4, 5)], "gain": -time}
            if (block, value) == (BLOCKS[-1], tiles[-1]):
                row = {"time": message or "RuntimeFailedConfig"}
            cache[f"{block},{value}"] = {"block": block, tile: value, "compile_time": 100} | row
    header = {"device_name": device, "kernel_name": kernel, "problem_size": [4096]}
    header |= {"tune_params_keys": ["block", tile], "tune_params": {"block": BLOCKS, tile: tiles}}
    tutti.write(f"{name}.json", json.dumps(header | {"cache": cache}))
    tutti.run("import", f"{name}.json", "-o", f"{name}.h5")
    return f"{name}.h5"


def two_models(tutti, **details):
    small = imported(tutti, "small", "Small GPU", lambda block, k: 2 + block / 100 + k, **details)
    tutti.run("merge", imported(tutti, "big", "Big GPU", **details), small, "-o", "both.h5")
    return "both.h5"


def test_best_filters_and_ranks_by_any_metric(tutti):
    results = two_models(tutti)
    big, small = tutti.best(results, "--top", 3)
    assert (big["device"], big["parameters"], big["time_ms"]) == ("Big GPU", {"block": 128, "tile": 1}, 1)
    assert [entry["time_ms"] for entry in big["top"]] == pytest.approx([1, 2, 2.12])
    assert small["portable"]["parameters"] == {"block": 128, "tile": 1}
    assert small["portable"]["worst_loss"] == pytest.approx(3.28 / 2.08 - 1)

    def winner(*options):
        (only,) = tutti.best(results, "--device", "big", "--problem", "problem_size=4096", *options)
        return tuple(only["parameters"].values())

    assert winner("--where", "block < 100 and time_ms > 2.5") == (16, 2)
    assert winner("--metric", "gain") == (8, 2)
    assert winner("--metric", "gain", "--maximize") == (128, 1)
    nothing = tutti.run("best", results, "--json", "--where", "block > 999", code=1)
    assert json.loads(nothing.stdout)[0]["parameters"] is None


def test_bad_usage_names_the_cause_and_loses_nothing(tutti):
    results = two_models(tutti)
    before = (tutti.folder / results).read_bytes()
    kept = tutti.write("kept.txt", "kept")
    for arguments, cause in [
        (["best", "--where", "blok > 1"], "did you mean 'block'"),
        (["best", "--metric", "gian"], "did you mean 'gain'"),
        (["best", "--maximize"], "needs --metric"),
        (["best", "--top", "0"], "1 or more"),
        (["best", "--device", "H100"], "1: Small GPU"),
        (["best", "--problem", "4096"], "NAME=VALUE"),
        (["export", "--format", "xml", "-o", kept], "kernel-tuner"),
        (["export", "--format", "t4", "-o", kept], "holds one campaign"),
        (["export", "--where", "1 / (block - 256)", "-o", kept], "block=256"),
        (["export", "--format", "header", "--prefix", "a b"], "C identifier"),
        (["export", "-o", f"./{results}"], "overwrite the results"),
        (["report", "-o", results], "overwrite the results"),
        (["report", "-o", "absent/page.html"], "cannot write"),
        (["compare", "--device", "big"], "--device twice"),
    ]:
        assert cause in tutti.run(arguments[0], results, *arguments[1:], code=2).stderr
    assert (tutti.folder / results).read_bytes() == before
    assert kept.read_text() == "kept"


@pytest.mark.parametrize("command", ["export", "report"])
def test_an_output_never_replaces_other_results(tutti, command):
    results, other = imported(tutti, "a"), imported(tutti, "b")
    journal = tutti.write("live.h5.journal", "tuttiJNL")
    before = (tutti.folder / other).read_bytes()
    for target in [other, f"{other}.journal", "live.h5", journal]:
        assert "overwrite other results" in tutti.run(command, results, "-o", target, code=2).stderr
    assert ((tutti.folder / other).read_bytes(), journal.read_text()) == (before, "tuttiJNL")
    old = tutti.write("old.txt", "old")
    tutti.run(command, results, "-o", old)
    assert "block" in old.read_text()
    assert "block" in tutti.run(command, results, "-o", "/dev/stdout").stdout


def test_another_tuners_file_points_to_import(tutti):
    imported(tutti, "a")
    (tutti.folder / "a.gz").write_bytes(gzip.compress((tutti.folder / "a.json").read_bytes()))
    for name in ["a.json", "a.gz"]:
        assert "tutti import" in tutti.run("best", name, code=2).stderr


def test_compare_names_a_constant_that_differs(tutti):
    rest = "[constants]\nn = 256\n[parameters]\nx = [1]\n" + argument("out", size="n", access="write")
    job = write_job(tutti, "host", "float* out", "out[i] = 1;", rest)
    tutti.run("tune", job, "-o", "a.h5")
    tutti.run("tune", job, "-o", "b.h5", "--set", "n=512")
    different, same = (tutti.run("compare", "a.h5", other) for other in ("b.h5", "a.h5"))
    assert all("n is 256 in A and 512 in B" in text for text in (different.stdout, different.stderr))
    assert "Problems" not in same.stdout and not same.stderr


def test_csv_and_json_hold_the_same_rows_and_formulas_stay_text(tutti):
    results = imported(tutti, "r", FORMULA, tile="@tile", tiles=(-1, FORMULA), message=f'{FORMULA},"é"\nnext')
    rows = tutti.rows(results)
    objects = json.loads(tutti.run("export", results, "--format", "json").stdout)
    assert [row["block"] for row in rows] == [str(block) for block in BLOCKS for _ in range(2)]
    assert [name.lstrip("'") for name in rows[0]] == list(objects[0])
    assert (rows[0]["'@tile"], float(rows[0]["gain"])) == ("-1", -2.2)
    failed = rows[-1]
    assert (failed["device"], failed["'@tile"], failed["time_ms"]) == ("'" + FORMULA, "'" + FORMULA, "")
    assert failed["message"] == "'" + objects[-1]["message"] == f'\'{FORMULA},"é"\nnext'
    assert objects[-1]["time_ms"] is None
    only = tutti.run("export", results, "--format", "json", "--where", "status != 'ok'").stdout
    assert json.loads(only) == objects[-1:]


def test_compare_and_status(tutti):
    results = two_models(tutti)
    (pair,) = json.loads(
        tutti.run("compare", results, "--device", "small", "--device", "big", "--json").stdout
    )
    assert (pair["a"]["device"], pair["verdict"]) == ("Small GPU", "b_faster")
    assert (pair["common"]["a_faster"], pair["common"]["b_faster"]) == (2, 5)
    assert "the same time, within the noise" in tutti.run("compare", results, "big.h5").stdout
    status = json.loads(tutti.run("status", results, "--json").stdout)
    assert (status["state"], status["evaluated"]) == ("done", 16)
    assert [device["share"] for device in status["devices"]] == [0.5, 0.5]
    assert "8 of 8 (100.0%)" in tutti.run("status", results).stdout


def test_the_public_cache_has_its_known_winner(tutti):
    cache = PUBLIC_DATA / "results" / "kernel_tuner_cache.json.gz"
    if not cache.exists():
        pytest.skip("the public data is absent")
    tutti.run("import", cache, "-o", "r.h5")
    (best,) = tutti.best("r.h5")
    assert best["time_ms"] == pytest.approx(0.5536, abs=1e-4)
    assert list(best["parameters"].values())[:7] == [32, 4, 1, 3, 1, 0, 1]
    assert (best["evaluated"], best["statuses"]["ok"]) == (4362, 4201)


def test_a_log_axis_has_a_tick_at_the_winner(tutti):
    results = imported(tutti, "a", time_of=lambda block, k: 0.13 if block == 128 else block * (1 + k))
    page = tutti.run("report", results, "-o", "-").stdout
    for chart in ("Histogram of times", "The best result as the search went on"):
        assert ">0.13</text>" in page.split(chart)[1].split("</svg>")[0]


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_the_report_works_offline_in_a_browser(tutti):
    name, value, kernel, message = (MARKUP.format(word) for word in ("name", "value", "kernel", "message"))
    results = two_models(tutti, tile=name, tiles=(1, value), kernel=kernel, message=message)
    tutti.run("report", results, "-o", "report é.html")
    page = (tutti.folder / "report é.html").read_text()
    probed = tutti.write("probed.html", page.replace("</head>", PROBE + "</head>"))
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tutti.folder / 'profile'}"]
    dom = subprocess.run(
        [BROWSER, *options, *offline, "--dump-dom", probed.as_uri()],
        capture_output=True,
        text=True,
        timeout=240,
    )
    found = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom.stdout, re.DOTALL)[1]))

    ranked, ascending, descending = found["orders"]
    assert ranked[0] == 128 and len(ranked) == 7
    assert (ascending, descending) == (sorted(ranked), sorted(ranked, reverse=True))
    assert found["opened"] and found["drawn"] == 4
    assert (found["hacked"], found["requests"], found["blocked"], found["external"]) == (False, [], [], 0)
    assert found["smallest"] > 9 and not found["scrolls"]
    assert {name, value, kernel, message} <= set(found["texts"])
    parts = {"Winners", "Portability, size 4096", "Distribution of times", "Best so far", "Failures"}
    parts |= {"Which parameters matter", "The two that matter most", "Leaders", "Device timelines"}
    assert parts <= set(found["cards"])
