"""The source is LASTPROF_ARCHIVE, from cpack; or the git URL LASTPROF_GIT; or this checkout."""
import hashlib
import os
from pathlib import Path

from spack.package import depends_on, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Lastprof(CMakePackage):  # type: ignore[misc]
    """Shows which functions and source lines of which MPI rank lose cycles, and why."""

    if "LASTPROF_ARCHIVE" in os.environ:
        archive = Path(os.environ["LASTPROF_ARCHIVE"]).resolve()
        url = archive.as_uri()
        version(archive.name[len("lastprof-"):-len(".tar.gz")],
                sha256=hashlib.sha256(archive.read_bytes()).hexdigest())
    else:
        git = os.environ.get("LASTPROF_GIT", Path(__file__).resolve().parents[5].as_uri())
        version("main", branch="main")

    variant("mpi", default=True, description="Build the parallel merge")
    variant("fortran", default=True, description="Compile the Fortran module of the region API")
    variant("java", default=False, description="Build the agent that names Java methods")
    variant("plots", default=True, description="Draw plots with gnuplot")
    variant("simulate", default=False, description="Simulate caches with Valgrind")
    variant("mca", default=False, description="Bound the cycles of loops with llvm-mca")

    requires("platform=linux")
    requires("target=x86_64:", "target=aarch64:", policy="one_of")

    depends_on("c", type="build")
    depends_on("fortran", when="+fortran", type="build")
    depends_on("cmake@3.16:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("glib@2.56:")
    depends_on("hwloc@2.1:")
    depends_on("papi")  # with the libpfm4 that it installs: a process can hold only one
    depends_on("elfutils@0.176:")
    depends_on("libiberty+pic")
    depends_on("zstd@1.4:")
    depends_on("zlib-api")
    depends_on("libdeflate")
    depends_on("zydis@4")
    depends_on("zycore-c")  # which Zydis's headers include
    depends_on("jansson")
    depends_on("binutils", type="run")
    depends_on("mpi", when="+mpi")
    depends_on("java", when="+java", type="build")
    depends_on("gnuplot@5.2:", when="+plots", type="run")
    depends_on("valgrind", when="+simulate", type="run")
    depends_on("llvm@19: targets=aarch64,x86", when="+mca", type="run")

    def cmake_args(self) -> "list[str]":
        return [self.define_from_variant("LASTPROF_MPI", "mpi"),
                self.define_from_variant("LASTPROF_FORTRAN", "fortran"),
                self.define_from_variant("LASTPROF_JAVA_AGENT", "java")]
