"""A Spack recipe. packaging/README.md says how to use it."""

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Tutti(CMakePackage):
    """Finds the fastest correct configuration of a CUDA, OpenCL or host kernel, across a cluster."""

    license("Apache-2.0")

    # The sources are those of a checkout: `spack dev-build`, or `spack develop` in an environment.
    manual_download = True
    version("0.2.0")

    variant("cuda", default=True, description="Build the CUDA backend")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("mpi")
    depends_on("hdf5@1.10.7:1.10,1.12.1: ~mpi")
    depends_on("zlib-api")
    depends_on("fmt@9:")
    depends_on("ocl-icd +headers")
    depends_on("cuda@12.4:", when="+cuda")
    for header_library in ("cereal", "cli11", "eigen", "nlohmann-json", "tomlplusplus", "xxhash"):
        depends_on(header_library, type="build")

    conflicts("%gcc@:11", msg="tutti needs C++20 as GCC 12 has it")

    def cmake_args(self) -> list[str]:
        return [
            self.define_from_variant("TUTTI_CUDA", "cuda"),
            self.define("TUTTI_TESTS", False),
            self.define("TUTTI_BENCH", False),
        ]
