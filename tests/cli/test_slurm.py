"""--launcher, through a Slurm of one node that the test starts on loopback."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import unittest

from fake_machine import QUICK, OnFakeMachine

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket={root}/munge.socket
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={root}
SlurmdSpoolDir={root}
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:3
PartitionName=all Nodes=ALL Default=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class ThroughSlurm(OnFakeMachine):
    folder_name = "a folder"

    def daemon(self, *command):
        process = subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL)
        self.addCleanup(lambda: (process.terminate(), process.wait()))

    def ask(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout.strip()

    def start_slurm(self):
        root = self.root / "slurm"
        root.mkdir()
        facts = {
            "host": socket.gethostname().split(".")[0],
            "user": getpass.getuser(),
            "root": root,
        }
        (root / "slurm.conf").write_text(
            CONFIGURATION.format(ports=(free_port(), free_port()), **facts)
        )
        # Slurm wants a device file for each GPU, and does not look at which.
        (root / "gres.conf").write_text(
            "".join(
                f"Name=gpu File=/dev/{n} Flags=nvidia_gpu_env\n" for n in ("null", "zero", "full")
            )
        )
        (root / "munge.key").write_bytes(os.urandom(64))
        self.env = {**os.environ, "SLURM_CONF": str(root / "slurm.conf")}
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        self.daemon(
            "munged",
            "--foreground",
            "--force",
            *(f"--{k}={root}/munge.{v}" for k, v in files.items()),
        )
        self.wait_until((root / "munge.socket").exists)
        self.daemon("slurmctld", "-D")
        self.daemon("slurmd", "-D")
        self.wait_until(lambda: self.ask("sinfo", "--noheader", "--format=%T") == "idle")

    def test_two_workers_and_the_load_run_as_jobs(self):
        self.start_slurm()
        launchers = ["--launcher", "srun --gpus=1"] * 2
        self.search(
            *QUICK, *launchers, "--run-dir", "run", "--jobs", 3, "--candidates", 12, env=self.env
        )
        self.assertTrue(self.has_a_plan())
        self.assertEqual(len({line.split(" on ")[-1] for line in self.noted("timed")}), 2)
        jobs = [json.loads(each)["SLURM_JOB_ID"] for each in self.noted("environments")]
        self.assertEqual(len(set(jobs)), 3)
        self.wait_until(lambda: self.ask("squeue", "--noheader") == "")


if __name__ == "__main__":
    os.environ["PATH"] += os.pathsep + "/usr/sbin"
    if not all(map(shutil.which, ("slurmctld", "slurmd", "srun", "munged"))):
        print("Skipped: Slurm is not installed.")
        sys.exit(77)
    unittest.main()
