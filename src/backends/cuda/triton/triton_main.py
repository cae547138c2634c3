"""What tutti asks of the Python that has Triton. The program carries these files, and needs no package."""

import hashlib
import importlib.util
import json
import os
import re
import sys
from pathlib import Path

from triton_modules import Modules, SourceError

# Each was compared with the launcher of that release. Those before pass one hidden pointer less.
OLDEST, NEWEST = (3, 5), (3, 9)

CODE_VARIABLES = """DISABLE_LLVM_OPT DISABLE_MMA_V3 DISABLE_MMA_V5 DISABLE_PTXAS_OPT PTXAS_OPTIONS
    TRITON_ALLOW_NON_CONSTEXPR_GLOBALS TRITON_DEFAULT_FP_FUSION TRITON_DISABLE_LINE_INFO TRITON_F32_DEFAULT
    TRITON_INSTRUMENTATION_MODE TRITON_LIBDEVICE_PATH TRITON_OVERRIDE_ARCH TRITON_PTXAS_PATH
    TRITON_PTXAS_BLACKWELL_PATH TRITON_DEBUG""".split()


def installed() -> tuple[str, Path]:
    """Triton's version and folder, found without importing it, which takes half a second."""
    spec = importlib.util.find_spec("triton")
    text = Path(spec.origin).read_text(encoding="utf-8") if spec and spec.origin else ""
    version = re.search(r"""__version__ = ['"](.*)['"]""", text)
    if version is None or spec is None:
        raise SourceError(f"{sys.executable} cannot import Triton: install it with `pip install triton`")
    return version[1], Path(str(spec.origin)).parent


def objection(version: str) -> str:
    if OLDEST <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= NEWEST:
        return ""
    oldest, newest = "{}.{}".format(*OLDEST), "{}.{}".format(*NEWEST)
    return (
        f"{sys.executable} has Triton {version}, and tutti knows the calling convention of {oldest} to "
        f"{newest} only: install one with `pip install 'triton>={oldest},<={newest}.99'`"
    )


def identify() -> None:
    """Prints its name, a hash that tells builds of one version apart, and why it cannot be used."""
    version, folder = installed()
    sizes = [path.stat().st_size for path in sorted(folder.glob("_C/libtriton*"))]
    settings = [os.environ.get(name) for name in CODE_VARIABLES]
    scripts = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    digest = hashlib.sha256(repr((sizes, settings, scripts)).encode()).hexdigest()[:16]
    print(f"Triton {version}", digest, objection(version), sep="\n")


def list_imports() -> None:
    """Prints the job's files that its kernels need."""
    job = json.loads(sys.stdin.buffer.read().decode(errors="replace"))
    modules = Modules(job["files"], job["include_paths"], folder=job["folder"], executes=False)
    for path in job["main"]:
        module = modules.main(path)
        named = [name for name in job["functions"] if name.isidentifier()]
        words = re.findall(r"[A-Za-z_][\w.]*", " ".join(job["words"]))
        for name in [*words, *(named if named == job["functions"] else module.kernels())]:
            module.need(name.split("."))
    print(*modules.files, sep="\n")


def main(command: str, *arguments: str) -> None:
    if command == "identify":
        identify()
    elif command == "imports":
        list_imports()
    elif command == "starter":
        from triton_starter import starter_job

        sys.stdout.buffer.write(starter_job(*arguments).encode())
    elif refusal := objection(installed()[0]):
        raise SourceError(refusal)
    else:
        from triton_server import serve

        serve()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except SourceError as error:
        sys.exit(str(error))
