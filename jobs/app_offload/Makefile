# Offloads to NVIDIA GPUs if GCC can (on Debian: gcc-12-offload-nvptx). Otherwise the same code runs on the CPU.
OFFLOAD := $(if $(wildcard $(shell gcc -print-prog-name=accel/nvptx-none/mkoffload)),nvptx-none,disable)
# CUDA 13 knows none of the older targets that GCC 12 takes by default.
FOR_nvptx-none = -foffload-options=nvptx-none=-misa=sm_80 -no-pie -fno-stack-protector -fcf-protection=none
COLLAPSE = 1
THREADS = 8

heat: heat.c
	gcc -O2 -fopenmp -foffload=$(OFFLOAD) $(FOR_$(OFFLOAD)) -DCOLLAPSE=$(COLLAPSE) -DTHREADS=$(THREADS) $< -o $@ -lm
