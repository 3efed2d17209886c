"""Brings the files of earlier releases up to date as they are opened.

Nothing else knows an old format. There are two stages:

1. The `upgrade_` functions rewrite what a file holds, before it is parsed.
2. The releases guessed how to read data by other rules than today's, and did not save their
   guesses. `finish` writes them out as settings. It needs the data, so such a Source stays in
   `StudyFile.unmigrated`, and is saved there, until its data has been found.

A `reading` is the number of a release's rules: 1 or 2.
"""

from rnca_gui.files.migrate.finishing import finish
from rnca_gui.files.migrate.lessons import upgrade_lesson, with_old_guesses
from rnca_gui.files.migrate.manifests import upgrade_recent, upgrade_recovery_head, upgrade_study
from rnca_gui.files.migrate.metrics import metric_range, upgrade_metric
from rnca_gui.files.migrate.results import AllResults
from rnca_gui.files.migrate.stamps import has_old_stamp

__all__ = [
    "AllResults",
    "finish",
    "has_old_stamp",
    "metric_range",
    "upgrade_lesson",
    "upgrade_metric",
    "upgrade_recent",
    "upgrade_recovery_head",
    "upgrade_study",
    "with_old_guesses",
]
