"""How much longer a short kernel takes on a GPU when the cache is flushed before each launch."""

from tuning_runs import ROOT, tune


def main() -> None:
    job = ROOT / "bench/kernels/short.toml"
    warm, cold = (1e3 * tune(job, "--cache", cache).best["time_ms"] for cache in ("warm", "cold"))
    print(f"The best time is {warm:.2f} us with a warm cache, and {cold:.2f} us with a cold one.")


if __name__ == "__main__":
    main()
