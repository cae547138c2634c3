"""The convolution's rate beside that of another build, such as the last release. The two take turns."""

import argparse
import statistics

from tuning_runs import CONVOLUTION, TUTTI, sample_of, tune


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="the other tutti program")
    parser.add_argument("--configurations", type=int, default=160)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    flags = [*sample_of(given.configurations), "--backend", "cuda"]
    rates: dict[str, list[float]] = {given.release: [], TUTTI: []}
    tune(CONVOLUTION, *sample_of(4))  # Reads the compiler from disk, so that neither side pays for it.
    for number in range(given.rounds):
        for program in sorted(rates, reverse=number % 2 == 1):
            rates[program].append(tune(CONVOLUTION, *flags, program=program).rate)
    for program, measured in rates.items():
        print(f"{program}: {', '.join(f'{rate:.2f}' for rate in measured)} configurations/s")
    print(f"ratio of medians {statistics.median(rates[TUTTI]) / statistics.median(rates[given.release]):.3f}")


if __name__ == "__main__":
    main()
