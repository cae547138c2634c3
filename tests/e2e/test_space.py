"""The space command."""

import csv
import io

import pytest
from harness import PUBLIC_DATA

JOB = """
[kernel]
file = "absent.cu"
function = "f"
problem_size = "n"

[constants]
n = [12, 8]

[parameters]
block_size_x = [1, 2, 3, 4096]
{extra}

[space]
restrictions = [{restrictions}]

[verify]
reference = "none"
"""


def space(tutti, *options, restrictions="", extra="", code=0):
    tutti.write("job.toml", JOB.format(restrictions=restrictions, extra=extra))
    return tutti.run("space", "job.toml", *options, code=code)


def test_count_is_the_number_alone_and_needs_no_kernel(tutti):
    result = space(tutti, "--count")
    assert (result.stdout, result.stderr) == ("4\n", "")


def test_notes_say_which_problem_and_device_were_assumed(tutti):
    restrictions = '"n % block_size_x == 0", "block_size_x < device.warp_size"'
    first = space(tutti, "--count", restrictions=restrictions)
    assert first.stdout == "3\n"
    assert "n=12" in first.stderr and "device.warp_size=32" in first.stderr
    assert space(tutti, "--list", "--set", "n=8", restrictions=restrictions).stdout == "block_size_x\n1\n2\n"


def test_list_keeps_text_as_text(tutti):
    listing = space(tutti, "--list", "--set", "block_size_x=2", extra="""text = ['a,"b"', "=1+1"]""").stdout
    assert list(csv.reader(io.StringIO(listing))) == [
        ["block_size_x", "text"],
        ["2", 'a,"b"'],
        ["2", "'=1+1"],
    ]


def test_samples_are_valid_distinct_and_follow_the_seed(tutti):
    def rows(*options):
        return space(
            tutti, *options, extra='t = "range(50)"', restrictions='"t > block_size_x"'
        ).stdout.split()

    sample = rows("--sample", 40, "--seed", 5)
    assert len(set(sample)) == 41 and set(sample) < set(rows("--list"))
    assert sample == rows("--sample", 40, "--seed", 5) != rows("--sample", 40, "--seed", 6)
    assert sorted(rows("--sample", 999)) == sorted(rows("--list"))


@pytest.mark.parametrize(
    ("options", "restrictions", "message"),
    [
        ([], "", "one of --count"),
        (["--count", "--seed", "1"], "", "--seed needs --sample"),
        (["--count", "--set", "block_size_x=5"], "", "does not have the value 5"),
        (["--count"], '"block_size_x < 0"', "job.toml:15: the space is empty"),
        (["--count"], '"6 % (block_size_x - 2)"', "with block_size_x=2: division by zero"),
        (["--count"], '"block_size_x < 9**9**9"', "limit of 127 bits"),
    ],
)
def test_bad_input_is_refused(tutti, options, restrictions, message):
    result = space(tutti, *options, restrictions=restrictions, code=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.skipif(not (PUBLIC_DATA / "t1").is_dir(), reason="needs the public T1 files")
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("gemm_milo", 116_928),
        ("hotspot_milo", 82_984),
        ("hotspot-CAFF", 349_853),
        ("FFT-CAFF", 806_215_680_000),
    ],
)
def test_public_spaces_have_their_known_sizes(tutti, name, count):
    assert tutti.run("space", PUBLIC_DATA / "t1" / f"{name}.json", "--count").stdout == f"{count}\n"
