"""Small results in the formats of Kernel Tuner, T4 and KTT."""

import json

ROWS = [
    {"x": 64, "kind": "a", "time": 2.0, "times": [1.5, 2.0, 2.5], "compile_time": 900, "GFLOP/s": 50.0},
    {"x": 32, "kind": "a", "time": 1.0, "times": [], "benchmark_time": 100, "GFLOP/s": 100.0},
    {"x": 32, "kind": "b", "time": "CompilationFailedConfig", "compile_time": 500},
    {"x": 64, "kind": "b", "time": 0.5, "__error__": "RuntimeFailedConfig"},
]


def cache(rows=ROWS, names=("x", "kind"), **header):
    return {
        "device_name": "GPU A",
        "kernel_name": "blur",
        "problem_size": [128, 128],
        "tune_params_keys": list(names),
        "tune_params": {name: list(dict.fromkeys(row[name] for row in rows)) for name in names},
        "objective": "time",
        **header,
        "cache": {",".join(str(row[name]) for name in names): row for row in rows},
    }


def t4_row(x, invalidity, time, unit="", **times):
    return {
        "configuration": {"x": x},
        "times": times,
        "invalidity": invalidity,
        "correctness": 1,
        "measurements": [{"name": "time", "value": time, "unit": unit}],
    }


def ktt_row(x, status, duration):
    return {
        "ComputationResults": [{"CompilationData": {"RegistersCount": 21, "LocalMemorySize": 512}}],
        "Configuration": [{"Name": "x", "Value": x}],
        "KernelName": "blur",
        "Status": status,
        "TotalDuration": duration,
        "TotalOverhead": 9000,
        "DataMovementOverhead": 2000,
    }


def imported(tutti, document, name="r", options=()):
    """Imports a document, or its text, as NAME.h5."""
    tutti.write(f"{name}.json", document if isinstance(document, str) else json.dumps(document))
    tutti.run("import", f"{name}.json", "-o", f"{name}.h5", "--overwrite", *options)
    return f"{name}.h5"


def columns(tutti, results, *names):
    return [
        tuple(row[name] for name in names)
        for row in json.loads(tutti.run("export", results, "--format", "json").stdout)
    ]
