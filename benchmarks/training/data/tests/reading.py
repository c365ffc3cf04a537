"""What the tests of the readers share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

DUMP = Path(os.environ["RANKBENCH_BUILD"]) / "test-bin" / "dump_data_set"


class ReaderTest(unittest.TestCase):
    kind = "images"

    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def launch(self, *arguments):
        return subprocess.run(
            [DUMP, *map(str, arguments)], capture_output=True, errors="replace", timeout=60
        )

    def read(self, folder):
        """A list of fields for each sample. The warnings are left in self.warnings."""
        result = self.launch(self.kind, folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.warnings = result.stderr
        return [line.split("\t") for line in result.stdout.splitlines()]

    def assert_refused(self, folder, *words):
        result = self.launch(self.kind, folder)
        self.assertEqual(result.returncode, 2, result.stderr)
        for word in words:
            self.assertIn(str(word), result.stderr)
