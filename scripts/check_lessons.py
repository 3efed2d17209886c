"""Checks lessons' claims on their own seed. It is benchmarks/lessons.py with `--seeds 1`."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    script = Path(__file__).parents[1] / "benchmarks" / "lessons.py"
    sys.exit(subprocess.call([sys.executable, script, "--seeds", "1", *sys.argv[1:]]))
