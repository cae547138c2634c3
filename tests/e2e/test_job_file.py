"""A bad job gets exit code 2 and one message with file, line and cause."""

import pytest

JOB = """\
[kernel]
file = "k.cl"
function = "k"
problem_size = "n"

[constants]
n = [64, 128]

[parameters]
block_size_x = [16, 32]
tile = [1, 2]

[[arguments]]
name = "y"
type = "float32"
size = "n"
access = "write"

[[arguments]]
name = "x"
type = "float32"
size = "n"
"""
KERNEL = "__kernel void k(__global float* y, __global const float* x) { y[get_global_id(0)] = 1; }\n"

# The text to replace (or "" to append), its replacement with the faulty line last, and part of the message.
FAULTS = [
    ("problem_size", "problem_sise", "unknown key 'problem_sise' in 'kernel'; did you mean 'problem_size'?"),
    ("[constants]", "[constans]", "did you mean 'constants'?"),
    ('"k.cl"', "“k.cl”", "not valid TOML"),
    ('"k.cl"', '"k.txt"', "set 'language'"),
    ('"k.cl"', '{ cdua = "k.cu" }', "did you mean 'cuda'?"),
    ('"k.cl"', '"k.cl"\noptions = { cuda = ["-O3"] }', "no cuda source"),
    ('"k.cl"', '"k.cl"\noptions = "-D{tiel}"', "did you mean 'tile'?"),
    ('"k.cl"', '"k.cl"\nreturns_time = true', "is for host code"),
    ('"k.cl"', '"k.cl"\nshared_memory = 4', "is for CUDA"),
    ('"k.cl"', '"k.cl"\ngrid_div = [1, 2]', "more axes than 'problem_size'"),
    ('"k.cl"', '"k.cl"\nblock = "device.warpsize"', "device.warp_size"),
    ('"k.cl"', '"k.cl"\nparameters_as = { tiles = "none" }', "did you mean 'tile'?"),
    ('file = "k.cl"', 'generator = ["make"]', "needs a 'language'"),
    ("tile = [1, 2]", "tile = [1, 2, 1.0]", "lists the value 1.0 twice"),
    ("tile = [1, 2]", "größe = [1, 2]", "not valid TOML"),
    ("tile = [1, 2]", "tile = []", "has no values"),
    ("tile = [1, 2]", "tile = [[1, 2]]", "not a list"),
    ("tile = [1, 2]", 'tile = "range(n)"', "cannot use 'n', which varies"),
    ("tile = [1, 2]", 'tile = "half"', 'write a list: ["half"]'),
    ("tile = [1, 2]", 'tile = "range(10**12)"', "limit"),
    ("tile = [1, 2]", "tile = 2024-01-01", "is a date"),
    ("tile = [1, 2]", "n = [1]", "already the name of a constant"),
    ("tile = [1, 2]", "time_ms = [1]", "is taken"),
    ("tile = [1, 2]", "tile-x = [1]", "is not a name"),
    ("n = [64, 128]", 'n = "range(1, 200)"\nm = "range(1, 200)"', "limit of 10000 problems"),
    ('name = "x"', 'name = "y"', "already an argument"),
    ('type = "float32"', 'type = "float"', "the types are int8"),
    ('"write"', '"out"', "one of read, write, read_write, scratch"),
    ('"write"', '"write"\nfill = 1', 'use access = "read_write"'),
    ('"write"', '"read_write"\nfill = "x[i]"', "earlier arrays only"),
    ('"write"', '"write"\nexpect = "z[i]"', "unknown name 'z'"),
    ("", 'expect = "1"', "is for outputs"),
    ("", 'fill = "randon"', "did you mean 'random'?"),
    ("", 'file = "x.npy"\nfill = 1', "cannot go with 'file'"),
    ("", "value = 1", "is for scalars"),
    ("", 'filter = "linear"', 'needs memory = "texture"'),
    ("", '[space]\nrestrictions = [\n"tile > 0",\n"tile <"', "tile <"),
    ("", "[space]\nbaseline = { tile = 1 }", "no value for 'block_size_x'"),
    ("", "[space]\nbaseline = { tile = 3, block_size_x = 16 }", "3 is not among the values of 'tile'"),
    ("", '[[stages]]\narguments = ["y", "xx"]', "did you mean 'x'?"),
    ("", '[[stages]]\nswap = ["y", "x"]', "arrays that are written"),
    ("", "[stages]", "[[stages]]"),
    ("", '[verify]\nreference = "ref.c"', "{ file = ..., function = ... }"),
    ("", '[verify]\nreference = { file = "r.cu", function = "r" }', "no file for opencl"),
    ("", '[verify]\nverifier = { file = "k.cl", function = "v" }', "a host function"),
    ("", "[verify]\nextra_sizes = [{ m = 3 }]", "did you mean 'n'?"),
    ("", "[verify]\nrtol = nan", "a number of 0 or more"),
    ("", "[measure]\nrun_timeout = 0", "a number above 0"),
    ("", '[measure]\nrun_timeout = "30"', 'not the text "30"'),
    ("", "[search]\nmax_evaluations = -1", "a whole number of 1 or more"),
    ("", "[search]\nfraction = 10", "at most 1"),
    ("", '[search]\nobjective = "time"', "did you mean 'time_ms'?"),
    ("", "[search]\nmaximize = true", "needs an 'objective'"),
    ("", '[metrics]\na = "a + 1"', "unknown name 'a'"),
    ("", "[" + ".".join(["a"] * 100_000) + "]", "nested deeper"),
    ("", "a = " + "[" * 100_000, "nested"),
]


@pytest.mark.parametrize(("old", "new", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_named_with_its_line(tutti, old, new, message):
    start = JOB.index(old) if old else len(JOB)
    text = JOB[:start] + new + ("]" if "tile <" in new else "") + JOB[start + len(old) :]
    tutti.write("k.cl", KERNEL)
    tutti.write("job.toml", text)
    result = tutti.run("check", "job.toml", code=2)
    line = (JOB[:start] + new).count("\n") + 1
    assert result.stderr.startswith(f"tutti: error: job.toml:{line}: ")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_job_without_outputs_must_say_that_it_verifies_nothing(tutti):
    tutti.write("job.toml", JOB.replace('access = "write"', ""))
    assert "no output to verify" in tutti.run("space", "job.toml", "--count", code=2).stderr
    tutti.write("job.toml", JOB.replace('access = "write"', "") + '[verify]\nreference = "none"')
    assert tutti.run("space", "job.toml", "--count").stdout == "4\n"


def test_a_job_saved_on_windows_gives_the_same_space(tutti):
    tutti.write("plain.toml", JOB)
    tutti.write("été 1/my job.toml", "").write_bytes(b"\xef\xbb\xbf" + JOB.replace("\n", "\r\n").encode())
    listing = tutti.run("space", "plain.toml", "--list").stdout
    assert listing.splitlines()[:2] == ["block_size_x,tile", "16,1"]
    assert tutti.run("space", "été 1/my job.toml", "--list").stdout == listing


def test_an_endless_file_is_refused(tutti):
    assert "larger than the limit" in tutti.run("space", "/dev/zero", "--count", code=2).stderr
