"""Compiles one program after another. triton_image.h describes what it makes of them."""

import json
import os
import shutil
import sys
import tempfile
import traceback
import warnings
from typing import Any, BinaryIO

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler.errors import CompilationError
from triton.runtime.errors import OutOfResources
from triton.runtime.jit import JITCallable
from triton_call import Call, TensorMaps
from triton_modules import Module, Modules, SourceError

CHANNEL = 3
TENSOR_MEMORY_COLUMNS = 512


class AbsentGpu:
    """All that Triton asks of a driver while it compiles."""

    utils = TensorMaps()
    capability = 90
    shared_memory = 0

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", self.capability, 32)

    def get_current_device(self) -> int:
        return self.capability

    def get_current_stream(self, device: int) -> int:
        return 0


class Server:
    def __init__(self, cache: str) -> None:
        self.cache = cache
        self.gpu = AbsentGpu()
        self.modules = Modules({}, [])
        self.loaded_for: Any = None
        triton.runtime.driver.set_active(self.gpu)
        triton.knobs.runtime.interpret = False
        # tutti has its own cache, so Triton need neither keep anything nor hash its 400 MB of code.
        triton.knobs.cache.dir = cache
        triton.knobs.cache.manager_class = None
        triton.knobs.compilation.store_binary_only = True
        triton.runtime.cache.triton_key = lambda: ""
        self.refuse_oversized_early()

    def refuse_oversized_early(self) -> None:
        """Triton finds these at the launch, after LLVM and ptxas, for which they are the slowest of all."""
        llvm = triton._C.libtriton.llvm
        to_module = llvm.to_module

        def checked(module: Any, *rest: Any) -> Any:
            for attribute, limit, name in (
                ("ttg.shared", self.gpu.shared_memory, "shared memory"),
                ("ttg.tensor_memory_size", TENSOR_MEMORY_COLUMNS, "tensor memory"),
            ):
                if 0 < limit < (module.get_int_attr(attribute) or 0):
                    raise OutOfResources(module.get_int_attr(attribute), limit, name)
            return to_module(module, *rest)

        llvm.to_module = checked

    def answer(self, job: dict[str, Any]) -> tuple[str, bytes]:
        """An error or an image."""
        self.gpu.capability = int(job["architecture"].removeprefix("sm_").rstrip("af"))
        self.gpu.shared_memory = job["shared_memory"]
        self.place = f"{job['main'][-1]}:1"
        try:
            return "", self.image(job)
        except Exception as error:
            if isinstance(error, SourceError | OSError | MemoryError):
                self.loaded_for = None  # A module may be half run.
            return self.message(error), b""
        finally:
            shutil.rmtree(self.cache, ignore_errors=True)

    def module_with(self, function: str, job: dict[str, Any]) -> Module:
        if self.loaded_for != (sources := (job["files"], job["include_paths"], job["architecture"])):
            self.modules, self.loaded_for = Modules(job["files"], job["include_paths"]), sources
        mains = [self.modules.main(path) for path in job["main"]]
        for module in mains:
            module.need([function])
            if function in vars(module.object):
                return module
        kernels = ", ".join(name for module in mains for name in module.kernels())
        raise SourceError(f"{self.place}: error: there is no '{function}'; the kernels are: {kernels}")

    def image(self, job: dict[str, Any]) -> bytes:
        kernels: list[Any] = []
        lines = []
        unknown = {option.partition("=")[0].strip() for option in job["options"]}
        for stage, (function, steps) in enumerate(zip(job["functions"], job["calls"], strict=True)):
            for arguments in steps:
                call = Call(self.module_with(function, job), function, job, arguments)
                self.place = call.place
                if (
                    job["is_tuned"]
                    and len(job["functions"]) == stage + 1
                    and not all(map(call.takes, unknown))
                ):
                    raise call.refuse(
                        f"takes no option {', '.join(it for it in unknown if not call.takes(it))}"
                    )
                unknown -= call.keywords.keys()
                compiled = call.compile()
                if compiled not in kernels:
                    kernels.append(compiled)
                lines += [f"launch {stage} {kernels.index(compiled)}", *call.passed(compiled)]
            call.kernel.device_caches.clear()
        head = "\n".join(["tutti-triton", *map(kernel_line, kernels), *lines, "code\n"])
        return head.encode() + b"".join(compiled.kernel for compiled in kernels)

    def message(self, error: BaseException) -> str:
        """It starts as a C compiler's would, which also tells tutti that the machine is not at fault."""
        if isinstance(error, SourceError):
            return str(error)
        if isinstance(error, OSError | MemoryError):
            return f"Triton failed: {error!r}"
        place, quote = self.place, ""
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename in self.modules.files:
                place = f"{frame.filename}:{frame.lineno}"
        while isinstance(error, CompilationError):
            if found := self.find_line(error):
                place, quote = found
            if error.__cause__ is None:
                return f"{place}: error: {error.error_message or type(error).__name__}{quote}"
            error = error.__cause__
        text = str(error).partition("Repro command")[0].strip()
        return f"{place}: error: {type(error).__name__}: {text}{quote}"

    def find_line(self, error: Any) -> tuple[str, str] | None:
        if not error.src or not hasattr(error.node, "lineno"):
            return None
        lines = error.src.splitlines()
        for path, text in self.modules.files.items():
            start = max(text.find(error.src), text.find("    " + lines[0]))
            if start >= 0:
                line = text.count("\n", 0, start) + error.node.lineno
                return f"{path}:{line}", "\n    " + lines[error.node.lineno - 1].strip()
        return None


def kernel_line(compiled: Any) -> str:
    facts = compiled.metadata
    if facts.profile_scratch_size > 0:
        raise SourceError("tutti cannot launch a kernel that Triton has instrumented")
    numbers = [len(compiled.kernel), 32 * facts.num_warps, facts.shared, facts.num_ctas]
    numbers += [facts.global_scratch_size, facts.launch_cooperative_grid, facts.launch_pdl]
    return " ".join(["kernel", facts.name, *(str(int(number)) for number in numbers)])


def installed_sources() -> list[str]:
    """The files outside the job and Triton that may have given a kernel a function or a constant."""
    paths = []
    for name, module in list(sys.modules.items()):
        members = getattr(module, "__dict__", {})
        if name.startswith(("triton", "tutti_job_")) or not members.get("__file__"):
            continue
        kinds = (JITCallable, triton.runtime.KernelInterface, triton.language.constexpr)
        if any(issubclass(type(member), kinds) for member in members.values()):
            paths.append(members["__file__"])
    return paths


def send(channel: BinaryIO, *messages: bytes) -> None:
    for message in messages:
        channel.write(len(message).to_bytes(8, sys.byteorder) + message)
    channel.flush()


def serve() -> None:
    os.set_inheritable(CHANNEL, False)
    requests, replies = open(CHANNEL, "rb"), open(CHANNEL, "wb", closefd=False)
    # When ptxas fails, Triton prints all the PTX.
    sys.stdout = open(os.devnull, "w")
    warnings.simplefilter("ignore")
    server = Server(os.path.join(tempfile.mkdtemp(), "cache"))
    imported, inputs = 0, ""
    while size := requests.read(8):
        text = requests.read(int.from_bytes(size, sys.byteorder)).decode(errors="replace")
        # An empty program only asks whether this works.
        error, image = server.answer(json.loads(text)) if text else ("", b"")
        if imported != len(sys.modules):
            imported, inputs = len(sys.modules), "\n".join(installed_sources())
        send(replies, error.encode(errors="replace"), inputs.encode(), image)
