"""Runs lessons on several seeds, and counts how often each claim holds.

python scripts/check_lessons.py [LESSON.toml ...] [--seeds N]
"""

import argparse
import sys
from pathlib import Path

from rnca_gui.errors import UserError
from rnca_gui.lessons.files import bundled_lessons, read_lesson
from rnca_gui.lessons.visit import work_through
from rnca_gui.studies.catalog import KINDS


def check(path: Path, seeds: int) -> bool:
    """Whether every claim holds on the lesson's own seed."""
    studies = {name: kind.make_study() for name, kind in KINDS.items()}
    steps = read_lesson(path).steps
    by_seed = [
        [work_through(step.reseeded(offset), studies[step.workspace]) for step in steps]
        for offset in range(seeds)
    ]
    for index, step in enumerate(steps):
        visits = [each[index] for each in by_seed]
        print(f"{path.name}, step {index + 1}: {step.title}")
        for claim in step.claims:
            print(f"  {sum(bool(v.holds(claim)) for v in visits)} of {seeds}  {claim.words}")
        for offset, visit in enumerate(visits):
            for failure in visit.failures():
                print(f"    seed +{offset}: {failure}")
    return not any(visit.failures() for visit in by_seed[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lessons", nargs="*", type=Path, default=list(bundled_lessons()))
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    try:
        held = [check(path, max(1, arguments.seeds)) for path in arguments.lessons]
    except UserError as error:
        print(error, file=sys.stderr)
        return 2
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
