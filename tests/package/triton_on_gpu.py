"""A script: the decorator with PyTorch's tensors and a real driver, and two examples against PyTorch."""

import sys
from pathlib import Path

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import tutti

sys.path.append(str(Path(__file__).resolve().parents[2] / "jobs/triton"))
from attention import attention  # noqa: E402
from matmul import matmul  # noqa: E402

torch.manual_seed(1)
triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))


def statuses(kernel):
    print(f"{kernel.base_fn.__name__} took {kernel.bench_time:.1f} s:\n{kernel.results}", flush=True)
    return sorted(kernel.results.trials["status"])


@tutti.triton.autotune(key=["n"], space={"FAULT": [0, 1, 2], "SIZE": [128, 256]})
@triton.jit
def accumulate(y, x, n, SIZE: tl.constexpr, FAULT: tl.constexpr):
    k = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    described = tl.make_tensor_descriptor(x, [n], [1], [SIZE])
    if FAULT == 2:
        tl.store(y + k.to(tl.int64) * (1 << 36), 0)
    tl.store(y + k, tl.load(y + k, k < n) + described.load([tl.program_id(0) * SIZE]) + FAULT, k < n)


x, whole = torch.rand(10000, device="cuda"), torch.ones(10001, device="cuda")
accumulate[lambda meta: (triton.cdiv(10000, meta["SIZE"]),)](whole[1:], x, 10000)
assert whole[0] == 1 and torch.equal(whole[1:], 1 + x)
assert statuses(accumulate) == ["crash"] * 2 + ["ok"] * 2 + ["wrong_result"] * 2, statuses(accumulate)

has_clusters = torch.cuda.get_device_capability()[0] >= 9
tiles = {"TILE_M": 128, "TILE_N": 128, "TILE_K": 64, "BAND": 8}
configs = [
    triton.Config(tiles, num_stages=3),
    triton.Config(tiles, num_ctas=2 if has_clusters else 1, num_stages=2),
]
product = tutti.triton.autotune(configs, ["m"], reference=lambda c, a, b: c.copy_(a @ b))(matmul)
c, a, b = (torch.randn(512, 512, dtype=torch.float16, device="cuda") for _ in range(3))
product[(16,)](c, a, b, 512, 512, 512)
assert statuses(product) == ["ok", "ok"], product.results.trials["message"].tolist()


def set_blocks(arguments):
    arguments["keys"].block_shape = arguments["values"].block_shape = [arguments["KEYS"], 64]


configs = [triton.Config({"QUERIES": 64, "KEYS": keys}, pre_hook=set_blocks) for keys in (32, 64)]
attend = tutti.triton.autotune(configs, ["length"])(attention)
out, q, k, v = (torch.rand(1, 2, 256, 64, dtype=torch.float16, device="cuda") for _ in range(4))
attend[(4, 2)](out, q, *(TensorDescriptor.from_tensor(it.view(-1, 64), [1, 1]) for it in (k, v)), 256, 64)
assert statuses(attend) == ["ok", "ok"], attend.results.trials["message"].tolist()
right = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
torch.testing.assert_close(out, right, rtol=1e-2, atol=1e-2)
