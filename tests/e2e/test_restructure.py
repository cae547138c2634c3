"""Restructured kernels give the untouched kernel's results, and techniques that would not are left out."""

import pytest

JOB = """
[kernel]
file = {{ {backend} = "k.cu" }}
function = "k"
problem_size = [50, 21]
block = [12, 4]
restructure = {techniques}

[[arguments]]
name = "out"
type = "int32"
size = "60 * 24"
access = "read_write"

[[arguments]]
name = "seed"
type = "int32"
value = 7

{extra}
"""

# It has no bounds check, changes an argument, returns early, and tells every id apart.
INDEPENDENT = """
#define CELL out[GLOBAL_ID_Y * GRID_DIM_X * BLOCK_DIM_X + GLOBAL_ID_X]
KERNEL void k(GLOBAL int* out, /* a, b */ int seed) {
    const int merge_x = 3;  // }
    seed += THREAD_ID_X + 13 * THREAD_ID_Y + 101 * BLOCK_ID_X + 1009 * BLOCK_ID_Y + BLOCK_DIM_Y * GRID_DIM_Y;
    if (seed % 5 == 0) return;
    for (int a = 0; a < merge_x; ++a)
        for (int b = 0; b < seed % 7; ++b) CELL += seed * b + a;
}
"""

COOPERATING = """
KERNEL void k(GLOBAL int* out, int seed) {
    SHARED int tile[4][12], last;
    tile[THREAD_ID_Y][THREAD_ID_X] = seed * GLOBAL_ID_X + GLOBAL_ID_Y;
    if (THREAD_ID_X + THREAD_ID_Y == 0) last = BLOCK_ID_X + sizeof tile;
    BARRIER();
    if (GLOBAL_ID_X >= 50) return;
    out[GLOBAL_ID_Y * 60 + GLOBAL_ID_X] += tile[3 - THREAD_ID_Y][11 - THREAD_ID_X] + last;
}
"""

VARIANTS = [
    (INDEPENDENT, "block_size_x=64 block_size_y=1 tutti_merge_x=1 merge_y=1 unroll_1=0 blocks_per_sm=1"),
    (INDEPENDENT, "block_size_x=4 block_size_y=8 tutti_merge_x=4 merge_y=2 unroll_1=4 blocks_per_sm=0"),
    (INDEPENDENT, "block_size_x=12 block_size_y=4 tutti_merge_x=2 merge_y=4 unroll_1=1 blocks_per_sm=0"),
    (COOPERATING, "merge_x=2 merge_y=4 blocks_per_sm=0"),
]


def write(tutti, source, backend="opencl", techniques="true", extra=""):
    tutti.write("k.cu", '#include "tutti_prelude.h"\n' + source)
    tutti.write("job.toml", JOB.format(backend=backend, techniques=techniques, extra=extra))


def settings(text):
    return [f"--set={setting}" for setting in text.split()]


@pytest.mark.parametrize("backend", ["opencl", "hip", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("source", "variant"), VARIANTS, ids=["shape", "all", "merge", "shared"])
def test_a_variant_matches_the_untouched_kernel(tutti, backend, source, variant):
    write(tutti, source, backend)
    tutti.run("run", "job.toml", *settings(variant))


def test_results_record_the_problem_size_as_written(tutti):
    write(tutti, INDEPENDENT, extra="[measure]\nfinalists = 0")
    tutti.run("tune", "job.toml", "--max-evaluations", 1)
    assert '"problem_size":[50,21]' in "".join(tutti.run("best", "results.h5", "--json").stdout.split())


def test_the_reference_is_the_untouched_kernel(tutti):
    spoilt = "KERNEL void k(GLOBAL int* out, int seed) {\n#ifdef TUTTI_UNROLL\n++seed;\n#endif\n"
    write(tutti, spoilt + "for (int a = 0; a < 2; ++a) out[a] = seed; }", techniques='["unroll"]')
    result = tutti.run("run", "job.toml", code=1)
    assert "wrong_result" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("helper", "body", "parameters", "reason"),
    [
        ("", "BARRIER();", "merge_x,merge_y,blocks_per_sm", "uses __syncthreads"),
        ("", "out[0] = __shfl_sync(~0u, seed, 0);", "merge_x,merge_y,blocks_per_sm", "uses __shfl_sync"),
        ("DEVICE void sync() { BARRIER(); }", "if (seed) return; sync();", "blocks_per_sm", "may return"),
        (
            "DEVICE int id() { return GLOBAL_ID_X; }",
            "out[id()] = 1;",
            "blocks_per_sm",
            "reads the thread's ids",
        ),
        ("", 'asm("mov.u32 %0, %ctaid.x;" : "=r"(seed));', "blocks_per_sm", "uses asm"),
    ],
)
def test_an_unsuitable_technique_is_left_out(tutti, helper, body, parameters, reason):
    write(tutti, f"{helper}\nKERNEL void k(int* out, int seed) {{ {body} }}", "cuda")
    result = tutti.run("space", "job.toml", "--list")
    assert result.stdout.splitlines()[0] == parameters and reason in result.stderr


def test_only_innermost_loops_without_a_pragma_are_unrolled(tutti):
    loop = "for (int a = 0; a < seed; ++a)"
    body = f"{loop} {{ {loop} ++*out; }}\n#pragma unroll\n{loop} ++*out;\nif (seed) {loop} ++*out;"
    write(tutti, f"KERNEL void k(GLOBAL int* out, int seed) {{ {body} }}", techniques='["unroll"]')
    assert tutti.run("space", "job.toml", "--list").stdout.splitlines()[0] == "unroll_1,unroll_2"


def test_the_job_can_restrict_the_supplied_parameters(tutti):
    write(tutti, COOPERATING, techniques='["merge"]', extra='[space]\nrestrictions = ["merge_y == 1"]')
    assert tutti.run("space", "job.toml", "--count").stdout == "4\n"


@pytest.mark.parametrize(
    ("source", "techniques", "extra", "message"),
    [
        ("KERNEL void other(int* out) {}", "true", "", "has no plain definition"),
        ("KERNEL void k(int* out, int seed) { {", "true", "", "has no plain definition"),
        ("template <class T> __global__ void k(T* out, int seed) {}", "true", "", "a template"),
        (COOPERATING, '["block"]', "", "none of the techniques"),
        (COOPERATING, "true", '[space]\nrestrictions = ["merg_y == 1"]', "did you mean 'merge_y'"),
        (COOPERATING, "true", "[space]\nbaseline = { merge_x = 3 }", "not among the values"),
    ],
)
def test_what_cannot_be_restructured_is_refused(tutti, source, techniques, extra, message):
    write(tutti, source, techniques=techniques, extra=extra)
    assert message in tutti.run("space", "job.toml", "--count", code=2).stderr
