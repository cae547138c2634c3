import json
import os
from pathlib import Path

import numpy as np
import pytest
from doubling import finished

import tutti
import tutti.kernel_tuner as kt
from tutti.kernel_tuner.accuracy import AccuracyObserver, TunablePrecision, error_metric_from_name
from tutti.kernel_tuner.observers.nvml import NVMLObserver
from tutti.kernel_tuner.util import CompilationFailedConfig

# It reports p as its time, is wrong for p = 3, and does not compile for p = 4. It also spoils its input.
HOST = """
typedef float pair __attribute__((vector_size(8)));
extern "C" float twice(pair* y, float* x, int n) {
    static_assert(p != 4 && kernel_tuner == 1);
    for (int i = 0; i < n; ++i) y[i / 2][i % 2] = (p == 3 ? 3 : 2) * x[i];
    x[0] = 0;
    return p;
}"""
GEOMETRY = """__kernel void look(__global int* seen) {
    const int facts[] = {get_num_groups(0), get_num_groups(1), get_local_size(0), get_local_size(1), EXTRA};
    if (get_global_id(0) + get_global_id(1) == 0) for (int k = 0; k < 5; ++k) seen[k] = facts[k];
}"""
X = np.linspace(1, 2, 16, dtype=np.float32)
ARGUMENTS = [np.zeros_like(X), X, np.int32(16)]
ANSWER = [2 * X, None, None]


def tune(values, **options):
    return kt.tune_kernel("twice", HOST, 16, ARGUMENTS, {"p": values}, **{"quiet": True} | options)


def test_results_have_the_documented_form(capsys):
    metrics = {"GB/s": lambda p: 8 / p["time"], "half": "time / 2"}
    with pytest.warns(tutti.TuningWarning, match="1 configurations ended in compile_error"):
        results, env = tune([2, 1, 4], answer=ANSWER, metrics=metrics, iterations=3, quiet=False)
    by_p = {entry["p"]: entry for entry in results}
    assert by_p[2].items() >= {"time": 2, "times": [2, 2, 2], "GB/s": 4, "half": 1}.items()
    assert by_p[2].keys() >= {"compile_time", "verification_time", "benchmark_time", "timestamp"}
    assert isinstance(by_p[4]["__error__"], CompilationFailedConfig)
    assert env["best_config"] is by_p[1] is kt.util.get_best_config(results, "time")
    assert "p=2, time=2.000ms, GB/s=4.000, half=1.000\n" in capsys.readouterr().out
    json.dumps([results, env])

    kt.file_utils.store_output_file("out/t4", results, {"p": [2, 1, 4]})
    assert sorted(tutti.open("out/t4.json").trials["status"]) == ["compile_error", "ok", "ok"]
    kt.file_utils.store_metadata_file("metadata.json")
    assert json.loads(Path("metadata.json").read_text())["metadata"]["environment"]["device_query"]


def test_only_a_script_that_gives_an_answer_can_fail_verification():
    assert [entry["time"] for entry in tune([1, 3])[0]] == [1, 3]
    with pytest.raises(RuntimeError, match="verification failed for: p=3"):
        tune([1, 3], answer=ANSWER)
    assert len(tune([3], answer=ANSWER, atol=2.1)[0]) == 1


def test_a_verify_function_gets_the_answer_the_outputs_and_atol():
    def verify(answer, outputs, atol=None):
        return outputs[1:] == [None, None] and abs(outputs[0].sum() - answer[0]) <= atol

    options = {"answer": [2 * X.sum(), None, None], "verify": verify, "atol": 0.01}
    assert len(tune([1], **options)[0]) == 1
    with pytest.raises(RuntimeError, match="verification failed"):
        tune([3], **options)


@pytest.mark.parametrize(
    ("size", "options", "seen"),
    [
        ((100, "3 * tile"), {}, [25, 6, 4, 1, 7]),
        (
            lambda p: (100, p["tile"]),
            {"grid_div_x": ["block_size_x * tile / 3"], "grid_div_y": lambda p: p["tile"]},
            [38, 1, 4, 1, 7],
        ),
        (np.int64(9), {"grid_div_x": [], "block_size_names": ["tile", "block_size_x"]}, [9, 1, 2, 4, 7]),
        (8, {"defines": {"EXTRA": lambda p: str(p["tile"] * 21)}}, [2, 1, 4, 1, 42]),
        (8, {"defines": {"EXTRA": "tile + block_size_x"}}, [2, 1, 4, 1, 6]),
        (80, {"compiler_options": ["-DEXTRA=grid_size_x"], "params": {}}, [80, 1, 256, 1, 80]),
    ],
)
def test_the_grid_and_the_macros(size, options, seen):
    options = {"params": {"block_size_x": 4, "tile": 2, "EXTRA": 7}} | options
    assert kt.run_kernel("look", GEOMETRY, size, [np.zeros(5, np.int32)], **options)[0].tolist() == seen


def test_a_source_function_and_restrictions_see_values_that_no_job_holds():
    def source(p):
        return f'extern "C" float f() {{ return {sum(p["shape"]) * p["p"]}; }}'

    restrictions = [lambda p: p["shape"][0] < 5, lambda shape, p: p < shape[1], "p > 0"]
    values = {"shape": [(1, 2), (2, 3), (5, 9)], "p": [0, 1, 2]}
    results, _ = kt.tune_kernel("f", source, 1, [], values, restrictions=restrictions, cache="c", quiet=True)
    assert sorted((it["shape"], it["p"], it["time"]) for it in results) == [
        ((1, 2), 1, 3),
        ((2, 3), 1, 5),
        ((2, 3), 2, 10),
    ]
    assert json.loads(Path("c.json").read_text())["cache"].keys() == {"(1, 2),1", "(2, 3),1", "(2, 3),2"}


def test_a_cache_resumes_even_if_torn_and_serves_a_simulation():
    tune([1, 2], cache="cache")
    text = Path("cache.json").read_text().replace('"time": 2.0', '"time": 2.0, "mine": 5')
    Path("cache.json").write_text(text.removesuffix("}\n}\n") + ',\n"5": {"p": 5, "ti')
    results, _ = tune([1, 2, 5], cache="cache")
    assert [(it["p"], it["time"], it.get("mine")) for it in results] == [
        (1, 1, None),
        (2, 2, 5),
        (5, 5, None),
    ]
    assert len(tutti.open("cache.json").trials) == 3

    options = {
        "metrics": {"slow": lambda p: p["time"] ** 2},
        "objective": "slow",
        "objective_higher_is_better": True,
    }
    options |= {"cache": "cache", "simulation_mode": True, "lang": "HIP"}
    results, env = tune([1, 2, 5], restrictions=["p < 5"], **options)
    assert (len(results), env["best_config"]["slow"], env["simulation"]) == (2, 4, True)
    assert (
        len(tune([1, 2, 5], strategy=kt.strategies.pso, strategy_options={"max_fevals": 2}, **options)[0])
        == 2
    )
    foreign = json.dumps(json.loads(Path("cache.json").read_text()) | {"device_name": "Abacus"})
    Path("foreign.json").write_text(foreign)
    with pytest.raises(ValueError, match="device_name 'Abacus'"):
        tune([1, 7], cache="foreign")
    assert Path("foreign.json").read_text() == foreign
    with pytest.raises(ValueError, match="kernel_name 'twice', not 'other'"):
        kt.tune_kernel("other", HOST, 16, ARGUMENTS, {"p": [1]}, cache="cache")


def test_a_metric_can_be_the_objective_and_several_give_a_front():
    metrics = {"GFLOP/s": lambda p: p["time"] % 5}
    assert tune([1, 2, 5], metrics=metrics, objective="GFLOP/s")[1]["best_config"]["p"] == 2
    front = tune([1, 2, 5], metrics=metrics, objectives={"time": False, "GFLOP/s": True})[1]["best_config"]
    assert sorted(it["p"] for it in front) == [1, 2]


def test_precision_follows_a_parameter_and_its_error_is_observed():
    source = 'extern "C" float copy(real* y, real* x) { y[0] = x[0]; return sizeof(real); }'
    x = np.array([0.1])
    arguments = [TunablePrecision("real", np.zeros(1)), TunablePrecision("real", x)]
    observers = [AccuracyObserver("max abs error", "worst")]
    results, env = kt.tune_kernel(
        "copy", source, 1, arguments, {"real": ["double", "float"]}, answer=[x, None], observers=observers
    )
    assert [(it["time"], it["worst"]) for it in results] == [(8, 0), (4, float(np.float32(0.1)) - 0.1)]
    assert env["best_config"]["real"] == "float"


def test_error_metrics():
    true, computed = np.array([1.0, 10.0]), np.array([10.0, 10.0])
    wanted = {
        "MSE": 40.5,
        "root mean square": 40.5**0.5,
        "MAE": 4.5,
        "relative error": 4.5,
        "MALE": 0.5,
        "max rel": 9,
    }
    assert {name: error_metric_from_name(name)(true, computed) for name in wanted} == pytest.approx(wanted)


def test_fortran_in_a_module_needs_no_bind_c():
    Path("k.F90").write_text(
        "module kernels\ncontains\nfunction fill(y, n) result(t)\n real :: y(2), t\n integer, value :: n\n"
        " y = n * P\n t = 1\nend function\nend module\n"
    )
    y, n = kt.run_kernel(
        "fill", "k.F90", 1, [np.zeros(2, np.float32), np.int32(3)], {"P": 2}, lang="C", compiler="gfortran"
    )
    assert (y.tolist(), n) == ([6, 6], 3)
    assert "FC" not in os.environ


def test_a_python_kernel_is_a_function():
    twice = kt.kernelbuilder.PythonKernel(
        "twice", HOST, 16, ARGUMENTS, {"p": 1}, outputs=[True, False, False]
    )
    np.testing.assert_array_equal(twice(ARGUMENTS[0], 5 * X, ARGUMENTS[2]), [10 * X])


def test_a_t1_file_tunes_and_simulates():
    Path("k.cl").write_text("__kernel void k(__global float* y) { y[get_global_id(0)] = block_size_x; }")
    argument = {"Name": "y", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 8}
    t1 = {
        "ConfigurationSpace": {
            "TuningParameters": [{"Name": "block_size_x", "Type": "int", "Values": "[1, 2]"}]
        },
        "KernelSpecification": {
            "Language": "OpenCL",
            "KernelName": "k",
            "KernelFile": "k.cl",
            "ProblemSize": [8],
            "Arguments": [argument],
        },
    }
    Path("t1.json").write_text(json.dumps(t1))
    metadata, t4 = kt.tune_kernel_T1(Path("t1.json"), Path("cache.json"), iterations=2)
    assert [(it["invalidity"], len(it["times"]["runtimes"])) for it in t4["results"]] == [("correct", 2)] * 2
    results, env = kt.tune_kernel_T1("t1.json", "cache.json", simulation_mode=True, output_T4=False)
    assert len(results) == 2 and env["simulation"] and "environment" in metadata


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tune([1], lang="Julia"), "lang='julia' has no counterpart in tutti: the languages are"),
        (lambda: tune([1], texmem_args={"t": X}), "texmem_args.*texture object"),
        (lambda: tune([1], strategy="skopt"), "'skopt'.*'auto'"),
        (
            lambda: tune([1], observers=[kt.observers.BenchmarkObserver()]),
            "BenchmarkObserver.*RegisterObserver",
        ),
        (lambda: NVMLObserver(["gr_voltage"]), "gr_voltage.*nvml_energy"),
        (lambda: kt.tune_kernel("f", HOST, 1, [], {"nvml_gr_clock": [1]}), "nvml_gr_clock.*nvidia-smi"),
        (
            lambda: exec("from tutti.kernel_tuner.observers.pmt import PMTObserver"),
            "observers.pmt.*NVMLObserver",
        ),
        (lambda: exec("from tutti.kernel_tuner.util import process_cache"), "util.process_cache.*read_cache"),
    ],
)
def test_what_is_missing_is_named_with_an_alternative(call, message):
    with pytest.raises(kt.Unsupported, match=message):
        call()


def test_no_option_or_observer_is_ignored():
    with pytest.raises(tutti.InputError, match="popsise"):
        tune([1, 2], strategy="pso", strategy_options={"popsise": 3})
    with pytest.raises(tutti.MachineError, match="num_regs"):
        tune([1], observers=[kt.observers.register.RegisterObserver])


def test_a_script_runs_unchanged(python):
    Path("beside.py").write_text(f"SOURCE = {HOST!r}")
    script = """
import sys, numpy, beside, kernel_tuner.observers.nvml
from kernel_tuner import tune_kernel
from kernel_tuner.util import get_best_config
if __name__ == "__main__":
    x = numpy.ones(16, numpy.float32)
    results, env = tune_kernel("twice", beside.SOURCE, 16, [x, x, numpy.int32(16)], {"p": [2, 1, 5]})
    print(sys.argv[1:], len(results), get_best_config(results, "time")["p"])
    print(kernel_tuner.observers.nvml.__name__)
    from kernel_tuner.observers.ncu import NCUObserver
"""
    process = python(script, "-m", "tutti.kernel_tuner", "--max-evaluations", "2", arguments=["--mine"])
    out, err = finished(process, code=1)
    assert out.endswith("['--mine'] 2 1\ntutti.kernel_tuner.observers.nvml\n")
    assert "kernel_tuner.observers.ncu has no counterpart in tutti" in err


def test_the_runner_sets_how_long_a_launch_may_take(python):
    script = """
import numpy, kernel_tuner
source = '#include <unistd.h>\\nextern "C" float nap(int n) { sleep(p); return 1; }'
results, _ = kernel_tuner.tune_kernel("nap", source, 1, [numpy.int32(1)], {"p": [0, 20]}, quiet=True)
print([row.get("tutti_message") for row in results])
"""
    out, _ = finished(python(script, "-m", "tutti.kernel_tuner", "--run-timeout", "1"))
    assert "did not end within 1 s" in out
