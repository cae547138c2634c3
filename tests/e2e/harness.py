"""Runs the tutti binary in a folder of its own, alone or under mpirun."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("TUTTI", str(ROOT / "build" / "tutti"))
BINARY_ON_MPICH = Path(BINARY).parent / "mpich" / "tutti"
STAND_INS = Path(BINARY).parent / "stand_ins"
PUBLIC_DATA = ROOT.parent / "shared"
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none"]


class Tutti:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.binary = BINARY
        (self.folder / "tmp").mkdir(exist_ok=True)
        self.env = os.environ | {
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "TUTTI_SITE_DEFAULTS": os.devnull,
            "SLURM_CONF": os.devnull,  # Else Slurm's commands look for a real cluster.
            "ROCM_PATH": os.devnull,  # A test that wants ROCm names one.
            "TMPDIR": str(self.folder / "tmp"),
            "UCX_TLS": "self,sm",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_MCA_oob_tcp_if_include": "lo",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *arguments, ranks=None, env=None):
        launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
        return subprocess.Popen(
            [*launcher, self.binary, *map(str, arguments)],
            cwd=self.folder,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, code=0, ranks=None, env=None, timeout=300):
        """Runs to the end and asserts the exit code, unless `code` is None."""
        with self.start(*arguments, ranks=ranks, env=env) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        assert code is None or process.returncode == code, f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def rows(self, results):
        return list(csv.DictReader(io.StringIO(self.run("export", results, "--format", "csv").stdout)))

    def best(self, results, *arguments):
        return json.loads(self.run("best", results, "--json", *arguments).stdout)
