"""An ordinary Kernel Tuner script, which script_against_kernel_tuner.py runs under both tuners."""

import json
from pathlib import Path

import numpy as np
from kernel_tuner import tune_kernel
from scipy import fft

ROOT = Path(__file__).resolve().parents[1]
SIZE, FILTER = 4096, 15

prelude = (ROOT / "src/backends/tutti_prelude.h").read_text().replace("#pragma once", "")
source = (ROOT / "jobs/convolution/convolution.cu").read_text().replace('#include "tutti_prelude.h"', prelude)

random = np.random.default_rng(1)
image = random.random((SIZE + FILTER - 1, SIZE + FILTER - 1), dtype=np.float32)
weights = random.random((FILTER, FILTER), dtype=np.float32)
padded = (SIZE + 224, SIZE + 224)
spectrum = fft.rfft2(image, padded, workers=-1) * fft.rfft2(weights, padded, workers=-1).conj()
answer = fft.irfft2(spectrum, padded, workers=-1)[:SIZE, :SIZE].copy()

results, _ = tune_kernel(
    "convolution",
    source,
    (SIZE, SIZE),
    [np.zeros_like(answer), image, np.int32(SIZE), np.int32(SIZE)],
    {
        "block_size_x": [32, 64, 128],
        "block_size_y": [2, 4, 8],
        "tile_x": [1, 2, 3],
        "tile_y": [1, 2, 3, 4, 6, 8],
        "use_shared": [0, 1],
        "padding": [0],
    },
    grid_div_x=["block_size_x", "tile_x"],
    grid_div_y=["block_size_y", "tile_y"],
    restrictions=["use_shared == 0 or (block_size_x * tile_x + 14) * (block_size_y * tile_y + 14) <= 12288"],
    cmem_args={"weights": weights},
    answer=[answer, None, None, None],
    atol=1e-2,
    lang="cupy",
    compiler_options=["--std=c++17"],
    quiet=True,
)
Path("results.json").write_text(json.dumps(results))
