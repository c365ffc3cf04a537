"""A copy of the scripts on a pretended machine, whose programs are fakes that log their calls."""

import os
import pty
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1]
REAL = """awk bash cat cksum cp cut date dirname echo env flock grep head ln mkdir nproc printf
          readlink realpath rm sed sleep sort stat touch true xargs"""


def copy_scripts(checkout):
    shutil.copytree(TOOLS / "setup", checkout / "tools/setup")
    for script in ("install", "run", "test"):
        shutil.copy(TOOLS / script, checkout / "tools")


class SandboxTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name).resolve()
        self.checkout = self.home / "my checkout"
        self.build = self.checkout / "build"
        self.bin = self.home / "bin"
        self.bin.mkdir()
        copy_scripts(self.checkout)
        for script in (self.checkout / "tools/setup").glob("*.sh"):
            script.write_text(script.read_text().replace(" /sys/", f" {self.home}/sys/"))
        for name in REAL.split():
            (self.bin / name).symlink_to(shutil.which(name))
        self.env = {"PATH": str(self.bin), "HOME": str(self.home)}
        self.fake("id", "echo 1000")
        self.fake("uname", "echo Linux x86_64")
        self.gpus(0)

    def fake(self, name, body=""):
        log = f'printf "%s\\0" "$@" $\'\\n\' >>"$HOME/{name}.calls"'
        (self.bin / name).write_text(f"#!{shutil.which('bash')}\n{log}\n{body}\n")
        (self.bin / name).chmod(0o755)

    def calls(self, name):
        """The arguments of each call of a fake."""
        log = self.home / f"{name}.calls"
        calls = log.read_text().split("\n\0")[:-1] if log.exists() else []
        return [call.split("\0")[:-1] for call in calls]

    def gpus(self, count, driver="580.65.06", capability="9.0"):
        self.fake("nvidia-smi", f"echo {driver}, {capability}\n" * count + "true")

    def tool(self, name, *arguments, status=0, typed=None, **env):
        """Runs a script. With `typed`, its standard input is a terminal on which that is typed."""
        stdin = subprocess.DEVNULL
        if typed is not None:
            keyboard, stdin = pty.openpty()
            self.addCleanup(os.close, keyboard)
            self.addCleanup(os.close, stdin)
            os.write(keyboard, typed.encode())
        done = subprocess.run(
            [self.checkout / "tools" / name, *arguments],
            cwd=self.checkout,
            env={**self.env, **env},
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=100,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done
