"""Small jobs whose one kernel body runs on every backend."""

import pytest

# conftest.py gives each its stand-in for ROCm.
HIP = ["hip", pytest.param("hip", marks=pytest.mark.gpu, id="hip-over-cuda")]
BACKENDS = ["host", "opencl", pytest.param("cuda", marks=pytest.mark.gpu), *HIP]
EXTENSIONS = {"host": "c", "opencl": "cl", "cuda": "cu", "hip": "hip"}
WRAPPERS = {
    "host": "#define G\nvoid kernel_(SIGNATURE) {\nfor (int i = 0; i < COUNT; ++i) {\nBODY\n}\n}\n",
    "opencl": "#define G __global\n__kernel void kernel_(SIGNATURE) {\n"
    "const int i = get_global_id(0);\nif (i >= COUNT) return;\nBODY\n}\n",
    "cuda": "#define G\n__global__ void kernel_(SIGNATURE) {\n"
    "const int i = blockIdx.x * blockDim.x + threadIdx.x;\nif (i >= COUNT) return;\nBODY\n}\n",
}
WRAPPERS["hip"] = WRAPPERS["cuda"]


def write_job(tutti, backend, signature, body, rest, count=256, header=""):
    """`body` runs for each `i` below `count`, and `G` marks a pointer. `rest` is the job after [kernel]."""
    name = f"kernel.{EXTENSIONS[backend]}"
    source = WRAPPERS[backend].replace("SIGNATURE", signature).replace("COUNT", str(count))
    tutti.write(name, header + source.replace("BODY", body))
    geometry = "" if backend == "host" else f"problem_size = [{count}]\nblock = [32]\n"
    return tutti.write("job.toml", f'[kernel]\nfile = "{name}"\nfunction = "kernel_"\n{geometry}{rest}')


def argument(name, type="float32", **keys):
    lines = [f'[[arguments]]\nname = "{name}"\ntype = "{type}"']
    lines += [f"{key} = {value!r}".replace("'", '"') for key, value in keys.items()]
    return "\n".join(lines) + "\n"


def by_mode(tutti, job, *flags, code=0):
    tutti.run("tune", job, "-o", "r.h5", *flags, code=code)
    return {int(row["mode"]): row for row in tutti.rows("r.h5")}


def statuses(rows):
    return [rows[mode]["status"] for mode in sorted(rows)]
