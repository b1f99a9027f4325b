"""Runs lastprof on a made-up CPU, through the stand-in of tests/programs/rehearsal."""
import atexit
import functools
import os
import platform
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from harness import CPUS, LASTPROF, PROGRAMS, Table, lastprof, need, record, run

REHEARSED = PROGRAMS / "rehearsed"
INTEL, AMD, ARM = "GenuineIntel", "AuthenticAMD", "NoX86Vendor."
CYCLES_PER_S = 2.5e9
SMALL_CORES_TYPE, ARM_TYPE = 10, 8
UD2 = b"\x0f\x0b"


class Cpu(NamedTuple):
    """`cores` are designs of tests/programs/rehearsal/machine.c, the large one first."""
    vendor: str
    family: int
    model: int
    stepping: int
    cores: tuple
    midr: int = 0


def arm(midr, design):
    return Cpu(ARM, 0, 0, 0, (design,), midr)


# The models are those of mapfile.csv in Linux's tools/perf/pmu-events/arch.
KNOWN = {
    "haswell": Cpu(INTEL, 6, 0x3f, 2, ("haswell",)),
    "broadwell": Cpu(INTEL, 6, 0x4f, 1, ("broadwell",)),
    "skylake": Cpu(INTEL, 6, 0x55, 4, ("skylake",)),
    "cascade-lake": Cpu(INTEL, 6, 0x55, 7, ("skylake",)),
    "ice-lake": Cpu(INTEL, 6, 0x6a, 6, ("ice-lake",)),
    "sapphire-rapids": Cpu(INTEL, 6, 0x8f, 8, ("golden-cove",)),
    "emerald-rapids": Cpu(INTEL, 6, 0xcf, 2, ("golden-cove",)),
    "granite-rapids": Cpu(INTEL, 6, 0xad, 1, ("golden-cove",)),
    "sierra-forest": Cpu(INTEL, 6, 0xaf, 3, ("crestmont",)),
    "alder-lake": Cpu(INTEL, 6, 0x97, 2, ("golden-cove", "gracemont")),
    "raptor-lake": Cpu(INTEL, 6, 0xb7, 1, ("golden-cove", "gracemont")),
    "zen2": Cpu(AMD, 0x17, 0x31, 0, ("zen2",)),
    "zen3": Cpu(AMD, 0x19, 0x01, 1, ("zen3",)),
    "zen4": Cpu(AMD, 0x19, 0x11, 1, ("zen4",)),
    "bergamo": Cpu(AMD, 0x19, 0xa0, 2, ("zen4",)),
    "mi300a": Cpu(AMD, 0x19, 0x90, 1, ("zen4",)),
    "zen5": Cpu(AMD, 0x1a, 0x02, 1, ("zen5",)),
    "neoverse-n1": arm(0x413fd0c1, "n1"),
    "neoverse-v1": arm(0x411fd401, "v1"),
    "neoverse-n2-r0p0": arm(0x410fd490, "early-n2"),
    "neoverse-n2": arm(0x410fd493, "n2"),
    "neoverse-v2": arm(0x410fd4f0, "v2"),
    "a64fx": arm(0x461f0010, "a64fx"),
}
UNKNOWN = {
    "future-intel": Cpu(INTEL, 6, 0xfe, 0, ("golden-cove",)),
    "future-amd": Cpu(AMD, 0x1f, 0x01, 0, ("zen5",)),
    "future-arm": arm(0x410fdfe0, "v2"),
}

SLOTS_EVENTS = ["slots", "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound",
                "topdown-be-bound", "topdown-heavy-ops", "topdown-br-mispredict",
                "topdown-fetch-lat", "topdown-mem-bound"]
FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "inv": "config:23",
          "cmask": "config:24-31"}


@functools.lru_cache(maxsize=None)
def libpfm_without_cpuid():
    """A folder with a copy of libpfm4 that traps where it would ask the CPU what it is."""
    need("ldd", "objdump")
    original = re.search(r"libpfm\.so\.4 => (\S+)", run("ldd", LASTPROF).stdout)[1]
    code = bytearray(Path(original).read_bytes())

    listing = run("objdump", "-d", "-F", "-j", ".text", "--no-show-raw-insn", original).stdout
    start, offset = re.search(r"(\w+) <.*> \(File Offset: (\w+)\):", listing).groups()
    for address in re.findall(r"^ *(\w+):\tcpuid", listing, re.MULTILINE):
        at = int(address, 16) - int(start, 16) + int(offset, 16)
        code[at:at + len(UD2)] = UD2

    folder = Path(tempfile.mkdtemp(prefix="rehearsal-"))
    atexit.register(shutil.rmtree, folder)
    (folder / "libpfm.so.4").write_bytes(code)
    return folder


def signature(cpu):
    """As CPUID's first leaf gives it."""
    base_family = min(cpu.family, 15)
    return ((cpu.family - base_family) << 20 | cpu.model >> 4 << 16 | base_family << 8
            | (cpu.model & 15) << 4 | cpu.stepping)


def cpuinfo(name, cpu, is_guest):
    text = Path("/proc/cpuinfo").read_text().replace(" hypervisor", "")
    for key, value in (("vendor_id", cpu.vendor), ("cpu family", cpu.family), ("model", cpu.model),
                       ("model name", f"made-up {name}"), ("stepping", cpu.stepping)):
        text = re.sub(rf"^({key}\t+:).*", rf"\1 {value}", text, flags=re.MULTILINE)

    return text.replace(" fpu ", " fpu hypervisor ") if is_guest else text


def pmu_files(cpu, design, is_guest):
    """What a core's PMU has in sysfs, apart from its type and its CPUs."""
    if cpu.vendor == ARM:
        return {"format/event": "config:0-15", "perf_event_mux_interval_ms": 1}

    has_pebs = cpu.vendor == INTEL and not is_guest
    files = {"caps/max_precise": 3 if has_pebs else 0, "perf_event_mux_interval_ms": 1}

    files |= {f"format/{name}": bits for name, bits in FORMAT.items()}
    if cpu.vendor == AMD:
        files["format/event"] = "config:0-7,32-35"
    else:
        files |= {"format/ldlat": "config1:0-15", "format/offcore_rsp": "config1:0-63"}

    files["events/cpu-cycles"] = "event=0x76" if cpu.vendor == AMD else "event=0x3c"
    files["events/instructions"] = "event=0xc0"
    slots_events = 0 if is_guest else {"ice-lake": 5, "golden-cove": 9}.get(design, 0)
    for name, mask in zip(SLOTS_EVENTS[:slots_events], [0x4, *range(0x80, 0x88)]):
        files[f"events/{name}"] = f"event=0x00,umask={mask:#x}"
    return files


class Machine:
    """A CPU of KNOWN or UNKNOWN, on which every program does a workload of workloads.c.

    The watchdog and SMT are on, which leaves the fewest counters. Further `traits`:
    old-kernel (before late 2021), guest (no PEBS and no slots), filtered (a guest that counts only
    architectural events), late-stacks (precise addresses are older than their stacks) and
    broken-pebs (precise events count, and give no samples).
    A hybrid CPU has one large core and one small core, `large` and `small`. An Arm CPU has its
    MIDR and its PMU, though it runs the host's code and libpfm4 does not know it.
    `libpfm_sees` another CPU, to stand for a newer libpfm4 that knows this one."""

    def __init__(self, name, workload="mixed", *traits, watchdog=True, smt=True, libpfm_sees=None):
        self.cpu = (KNOWN | UNKNOWN)[name]
        self.is_hybrid = len(self.cpu.cores) > 1
        if platform.machine() != "x86_64" or (self.is_hybrid and len(CPUS) < 2):
            pytest.skip("the rehearsal needs an x86-64 machine, with two CPUs for a hybrid one")

        self.large, self.small = CPUS[0], CPUS[-1]
        self.root = Path(tempfile.mkdtemp(prefix="machine-", dir=".")).resolve()
        is_guest = "guest" in traits or "filtered" in traits
        smt = smt and self.cpu.cores != ("crestmont",) and self.cpu.vendor != ARM

        self.write("proc/cpuinfo", cpuinfo(name, self.cpu, is_guest))
        self.write("proc/sys/kernel/nmi_watchdog", int(watchdog))
        self.write("sys/devices/system/cpu/smt/active", int(smt))
        self.write_pmus(is_guest)
        for cpu in range(os.cpu_count() if self.cpu.midr else 0):
            self.write(f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1",
                       f"{self.cpu.midr:#018x}")

        cores = self.cpu.cores[0]
        if self.is_hybrid:
            cores += f"@{self.large},{self.cpu.cores[1]}@{self.small}"
        switches = {"watchdog": watchdog, "smt": smt, "guest": is_guest}
        libraries = [str(libpfm_without_cpuid()), *os.environ.get("LD_LIBRARY_PATH", "").split()]

        seen = KNOWN[libpfm_sees] if libpfm_sees else self.cpu

        self.env = dict(
            os.environ,
            LD_PRELOAD=str(PROGRAMS / "librehearsal.so"),
            LD_LIBRARY_PATH=":".join(libraries),
            REHEARSAL_ROOT=str(self.root),
            REHEARSAL_CORES=cores,
            REHEARSAL_CPUID=f"{seen.vendor} {signature(seen):x}",
            REHEARSAL_TRAITS=" ".join([*traits, *(word for word in switches if switches[word])]),
            REHEARSAL_WORKLOAD=workload)

    def write(self, path, value):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{value}\n")

    def write_pmus(self, is_guest):
        places = {"cpu": {"type": 4}}
        if self.cpu.vendor == ARM:
            places = {"armv8_pmuv3_0": {"type": ARM_TYPE, "cpus": f"0-{os.cpu_count() - 1}"}}
        if self.is_hybrid:
            others = [str(cpu) for cpu in range(os.cpu_count()) if cpu != self.small]
            places = {"cpu_core": {"type": 4, "cpus": ",".join(others)},
                      "cpu_atom": {"type": SMALL_CORES_TYPE, "cpus": self.small}}

        self.write("sys/bus/event_source/devices/software/type", 1)
        for (driver, place), design in zip(places.items(), self.cpu.cores):
            for path, value in (place | pmu_files(self.cpu, design, is_guest)).items():
                self.write(f"sys/bus/event_source/devices/{driver}/{path}", value)

    def options(self, cpu=None):
        """For the functions of harness.py. `cpu` keeps lastprof and its program to that one."""
        allowed = f"{self.large},{self.small}" if cpu is None else cpu
        return {"env": self.env, "under": ("taskset", "-c", allowed)}

    def lastprof(self, *arguments, cpu=None, **options):
        return lastprof(*arguments, **self.options(cpu), **options)

    def record(self, *command, events=(), cpu=None, **options):
        """As harness.record, but with the default events."""
        return record(*command, events=events, **self.options(cpu), **options)

    def stat(self, *arguments, cpu=None):
        """The table of `lastprof stat ARGUMENTS`."""
        done = self.lastprof("stat", "--format", "json", "-o", "stat.json", *arguments, cpu=cpu)
        done.stdout = Path("stat.json").read_text()
        return Table(done)

    def unknown_codes(self):
        """Those that were opened, and that the stand-in has no meaning for on this CPU."""
        log = self.root / "log"
        return set(log.read_text().splitlines()) if log.exists() else set()
