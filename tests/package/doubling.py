"""y = 2x, which reports p as its time. It is wrong for p = 3, and crashes for p = 4."""

import numpy as np

import tutti

SOURCE = """
#include <stdlib.h>
double twice(float* y, const float* x, int n) {
    if (p == 4) abort();
    for (int i = 0; i < n; ++i) y[i] = (p == 3 ? 3 : 2) * x[i];
    return p;
}
"""
# Whichever configuration runs second waits for a file named "go".
SECOND_WAITS = "#include <sys/stat.h>\n#include <unistd.h>" + SOURCE.replace(
    "if (p == 4) abort();",
    """const char own[] = {'0' + p, 0};
    if (mkdir("first", 0700) == 0) mkdir(own, 0700);
    while (access(own, F_OK) && access("go", F_OK)) usleep(1000);""",
)
X = np.linspace(1, 2, 16, dtype=np.float32)
TIMED = {"kernel.returns_time": True}
NO_FINAL = TIMED | {"measure.finalists": 0}


def job(values=(2, 1), source=SOURCE, **keys):
    if "verifier" not in keys:
        keys.setdefault("reference", lambda x: 2 * x)
    keys.setdefault("settings", NO_FINAL)
    return tutti.Job(source, "twice", {"y": tutti.output(X), "x": X, "n": len(X)}, {"p": values}, **keys)


def statuses(results):
    return dict(zip(results.trials["p"], results.trials["status"], strict=True))


def finished(process, code=0):
    out, err = process.communicate(timeout=120)
    assert process.returncode == code, f"{out}\n{err}"
    return out, err
