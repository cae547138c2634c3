"""`tutti init` writes a job that runs."""

import tomllib


def starter(tutti, name, source, *options):
    tutti.write(name, source)
    tutti.run("init", name, *options)
    return tomllib.loads((tutti.folder / "job.toml").read_text())


def test_an_opencl_starter_tunes(tutti):
    job = starter(
        tutti,
        "my kernels/scale.cl",
        """
        // __kernel void commented_out(int no) {}
        #ifndef SCALE
        #define SCALE 3
        #endif
        float twice(float x) { return 2 * x; }
        __kernel void scale(__global float* restrict y, __global const float* x, const uint n, float a) {
            if (get_global_id(0) < n) y[get_global_id(0)] += SCALE * a * twice(x[get_global_id(0)]);
        }""",
    )
    assert job["parameters"]["SCALE"] == [3]
    assert [argument.get("access") for argument in job["arguments"]] == ["read_write", None, None, None]
    tutti.run("tune", "job.toml", "-o", "r.h5", "--max-evaluations", 2, "--set", "n=4096")
    assert [row["status"] for row in tutti.rows("r.h5")] == ["ok", "ok"]


def test_a_host_starter_tunes(tutti):
    starter(tutti, "add.c", "void add(double y[], int n) { for (int i = 0; i < n; ++i) y[i] += i; }")
    tutti.run("tune", "job.toml", "-o", "r.h5", "--set", "n=4096")
    assert [row["status"] for row in tutti.rows("r.h5")] == ["ok", "ok"]


def test_a_cuda_template_over_two_axes(tutti):
    job = starter(
        tutti,
        "k.cu",
        """
        __global__ void first() {}
        template <typename T, int TILE>
        __global__ void __launch_bounds__(1024) blur(T* __restrict__ out, const uchar4* in, int w, size_t h) {
            out[threadIdx.y * w + threadIdx.x] = TILE;
        }""",
        "--function=blur",
    )
    assert job["kernel"]["function"] == "blur<float, {TILE}>"
    assert job["kernel"]["problem_size"] == ["w", "h"]
    assert [argument["type"] for argument in job["arguments"]] == ["float32", "uint8x4", "int32", "uint64"]
    assert job["arguments"][0]["size"] == "w * h"
    assert tutti.run("space", "job.toml", "--count").stdout == "20\n"


def test_refusals_write_nothing(tutti):
    tutti.write("none.cu", "__device__ int f() { return 1; }")
    tutti.write("k.cu", "__global__ void blur() {}")
    assert "defines no kernel" in tutti.run("init", "none.cu", code=2).stderr
    assert "did you mean 'blur'?" in tutti.run("init", "k.cu", "--function", "blue", code=2).stderr
    assert not (tutti.folder / "job.toml").exists()
    job = tutti.write("job.toml", "mine")
    assert "--overwrite" in tutti.run("init", "k.cu", code=2).stderr
    assert job.read_text() == "mine"
