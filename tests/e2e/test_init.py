"""`tutti init` writes a job that runs."""

import shutil
import tomllib

import pytest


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


def test_structs_pointers_and_rare_types_in_cpp(tutti):
    tutti.write(
        "types.h",
        """
        #define CORNERS (1 + 2)
        typedef double real;
        struct alignas(16) Point { float x, y; float norm() const { return x + y; } };
        typedef struct { bool on; Point at[CORNERS]; const real* weights; real gain = 1; } Shape;
        typedef float pack __attribute__((vector_size(16)));""",
    )
    source = """
        #include <complex>
        #include "types.h"
        void k(const Shape& s, Point* p, std::complex<float>* z, std::complex<double> a, pack* v,
               float** rows, int n) {
            for (int i = 0; i < n; ++i) {
                p[i].x += s.weights[i] + s.at[2].y + rows[i][n - 1];
                z[i] *= a.real() + 1;
                v[i] += 1;
            }
        }"""
    job = starter(tutti, "k.cpp", source)
    assert job["types"]["Point"]["x"] == {"type": "float32", "align": 16}
    assert job["types"]["Shape"] == {
        "on": "bool",
        "at": {"type": "Point", "size": 3},
        "weights": "float64*",
        "gain": "float64",
    }
    types = [argument["type"] for argument in job["arguments"]]
    assert types[:7] == ["Shape", "Point", "complex64", "complex128", "float32x4", "float32*", "int32"]
    tutti.run("run", "job.toml", "--set", "n=64")


def test_a_type_that_a_macro_names_becomes_a_parameter(tutti):
    source = """
        #include <cuda_fp8.h>
        #ifndef REAL
        #define REAL float
        #endif
        __global__ void k(REAL* y, const __nv_fp8_e4m3* x, bool on) { y[threadIdx.x] = on * float(x[0]); }"""
    job = starter(tutti, "k.cu", source)
    assert job["parameters"]["REAL"] == ["float"]
    assert [argument["type"] for argument in job["arguments"]] == ["{REAL}", "float8_e4m3", "bool"]


@pytest.mark.skipif(shutil.which("gfortran") is None, reason="needs gfortran")
def test_a_fortran_starter_runs(tutti):
    source = """
        module shapes
          use iso_c_binding
          integer, parameter :: wp = c_double
          type, bind(C) :: Setup
            integer(c_int8_t) :: tag
            real(wp) :: gain, shift(3)
          end type
        contains
          SUBROUTINE scale(y, z, keep, s, all, &  ! two lines
                           & n, m) BIND(C, name="Scale")
            integer(c_int), value :: n
            integer(c_int), intent(in) :: m
            real(kind=wp), intent(inout) :: y(n, m)
            complex(c_float_complex), dimension(n), intent(in) :: z
            logical(c_bool), intent(in) :: keep(n)
            type(Setup), value :: s
            type(Setup), intent(in) :: all(n)
            integer i
            do i = 1, n
              if (keep(i)) y(i, :) = y(i, :) + s%shift(3) * aimag(z(i)) + all(i)%gain
            end do
          end subroutine
        end module"""
    job = starter(tutti, "k.f90", source)
    assert job["kernel"]["function"] == "Scale"
    types = [argument["type"] for argument in job["arguments"]]
    assert types == ["float64", "complex64", "bool", "setup", "setup", "int32", "int32"]
    assert job["arguments"][0]["size"] == ["m", "n"]
    assert tutti.run("run", "job.toml", "--set", "n=16", "--set", "m=8").stderr == ""
    tutti.write("k.f90", source.replace("real(wp) :: gain, shift(3)", "real(wp) :: shift(3), gain"))
    assert "whose gain is" in tutti.run("run", "job.toml", "--set", "n=16", "--set", "m=8", code=1).stdout
