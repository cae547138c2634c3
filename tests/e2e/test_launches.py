"""Cooperative launches, clusters, the carve-out and tensor maps."""

import pytest
from harness import ROOT
from test_devices import needs_toolkit

pytestmark = needs_toolkit

# Each block reports the size of its cluster and its neighbour's number, read from that one's shared memory.
CLUSTERED = """
#include <cooperative_groups.h>
__global__ void k(int* y) {
    __shared__ int own;
    const auto all = cooperative_groups::this_cluster();
    own = blockIdx.x;
    all.sync();
    const int next = *all.map_shared_rank(&own, (all.block_rank() + 1) % all.num_blocks());
    if (blockIdx.x < 30) y[blockIdx.x] = 1000 * all.num_blocks() + next;
    all.sync();
}
"""
CLUSTERED_JOB = """
kernel = {{ file = "k.cu", function = "k", problem_size = 30, {launch} }}
parameters = {{ blocks = [1, 2, 4, 16, 32], share = [-1, 50] }}
[[arguments]]
name = "y"
type = "int32"
size = 30
access = "write"
expect = "1000 * blocks + i // blocks * blocks + (i + 1) % blocks"
"""

# Copies one box, from row 2 and column 8 of the view.
BOXED = r"""
#include <cuda.h>
__device__ void copy_box(float* y, const CUtensorMap* x) {
    __shared__ alignas(128) float box[32];
    __shared__ unsigned long long signal;
    const unsigned to = __cvta_generic_to_shared(box), barrier = __cvta_generic_to_shared(&signal);
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;"
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%1], [%2, {8, 2}], [%0];"
                 "{ .reg .pred p; w: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra w; }"
                 ::"r"(barrier), "r"(to), "l"(x) : "memory");
    for (int k = 0; k < 32; ++k) y[k] = box[k];
}
__global__ void by_value(float* y, const __grid_constant__ CUtensorMap x) { copy_box(y, &x); }
__global__ void by_pointer(float* y, const CUtensorMap* x) { copy_box(y, x); }
__global__ void plain(float* y, const float* x) {}
"""
BOXED_JOB = """
parameters = {{ pitch = [16, 20, 21] }}
arguments = [
    {{ name = "y", type = "float32", size = 32, access = "write", expect = "{expect}" }},
    {{ name = "x", type = "float32", size = 128, fill = "i" }},
]
[kernel]
file = "k.cu"
function = "{function}"
problem_size = 1
{passing}
"""
VIEW = 'tensor_maps.rows = { of = "x", size = [5, 16], strides = "pitch", box = [4, 8] }\n'
PASSED = 'arguments = ["y", "rows"]\n'


def boxed_job(tutti, function="by_value", passing=VIEW + PASSED):
    tutti.write("k.cu", BOXED)
    expect = "(2 + i // 8) * pitch + 8 + i % 8 if i < 24 else 0"
    return tutti.write("job.toml", BOXED_JOB.format(function=function, passing=passing, expect=expect))


def clustered_job(tutti, launch='cluster = "blocks", carveout = "share"'):
    tutti.write("k.cu", CLUSTERED)
    return tutti.write("job.toml", CLUSTERED_JOB.format(launch=launch))


def needs_hopper(tutti):
    if "tensor_maps=true" not in tutti.run("devices", "--backend", "cuda").stdout:
        pytest.skip("needs compute capability 9.0")


@pytest.mark.gpu
def test_a_kernel_that_waits_for_its_grid_is_launched_cooperatively(tutti):
    case = ROOT / "tests/cases/grid-sync"
    tutti.run("tune", case / "job.toml")
    assert [row["status"] for row in tutti.rows("results.h5")] == ["ok"] * 4
    tutti.write("k.cu", (case / "k.cu").read_text())
    large = tutti.write("large.toml", (case / "job.toml").read_text().replace("16384", "16384000"))
    assert "must all run at once" in tutti.run("run", large, code=1).stdout


@pytest.mark.gpu
def test_clusters_are_tuned_and_the_grid_is_rounded_up_to_them(tutti):
    needs_hopper(tutti)
    assert "warning" not in tutti.run("tune", clustered_job(tutti)).stderr
    rows = tutti.rows("results.h5")
    assert {(row["blocks"], row["status"]) for row in rows} == {
        (size, "ok") for size in ("1", "2", "4", "16")
    }


@pytest.mark.gpu
@pytest.mark.parametrize("function", ["by_value", "by_pointer"])
def test_a_tensor_map_gives_its_box_and_pads_it(tutti, function):
    needs_hopper(tutti)
    tutti.run("tune", boxed_job(tutti, function))
    rows = {row["pitch"]: row for row in tutti.rows("results.h5")}
    assert [rows[pitch]["status"] for pitch in ("16", "20", "21")] == ["ok", "ok", "launch_error"]
    assert "a stride of 84 bytes is no multiple of 16" in rows["21"]["message"]


def test_the_space_holds_only_clusters_that_the_device_has(tutti):
    job = clustered_job(tutti)
    assert "8 configurations" in tutti.run("check", job).stdout
    launch = tutti.run("source", job, "--set", "blocks=4", "--set", "share=50").stdout
    assert "grid 32 x 1 x 1 blocks" in launch and "cluster 4 x 1 x 1 blocks, carve-out 50%" in launch
    assert (
        "outside the job's space" in tutti.run("source", job, "--arch", "sm_80", "--set", "blocks=2").stderr
    )


@pytest.mark.parametrize(
    ("function", "passing", "cause"),
    [
        ("by_value", VIEW, "job.toml:11: the tensor map 'rows' is not passed"),
        ("by_value", VIEW + 'arguments = ["y", "row"]', "did you mean 'rows'"),
        ("by_value", VIEW.replace("[4, 8]", "[8]") + PASSED, "'box' has 1 axes, but this tensor map needs 2"),
        ("by_value", VIEW.replace("[5, 16]", "[9, 16]") + PASSED, "spans 144 elements, but 'x' has 128"),
        ("plain", VIEW + PASSED, "'x' is passed as a tensor map, but argument 2 of plain is a pointer"),
        ("by_value", "", "argument 2 of by_value is a value of 128 bytes"),
        ("plain", "carveout = 150", "must be from 0 to 100"),
    ],
)
def test_a_launch_that_cannot_work_is_refused_without_a_gpu(tutti, function, passing, cause):
    assert cause in tutti.run("check", boxed_job(tutti, function, passing), code=2).stderr


def test_other_languages_refuse_these_keys(tutti):
    tutti.write("k.cl", "__kernel void k() {}")
    job = tutti.write("job.toml", '[kernel]\nfile = "k.cl"\nfunction = "k"\nproblem_size = 1\ncluster = 2\n')
    assert "job.toml:5: 'cluster' is for CUDA kernels" in tutti.run("check", job, code=2).stderr
