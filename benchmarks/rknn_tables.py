"""The Benchmarks study on the six sample tables: its time, and its errors over ten splits."""

import harness

from rnca_gui.intervals import Interval
from rnca_gui.studies.benchmarks.panels import verdict
from rnca_gui.studies.benchmarks.snapshot import method_title
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.benchmarks.study import BenchmarksStudy


def with_interval(found: Interval) -> str:
    return "{:.1f} ({:.1f} to {:.1f}) %".format(*(100 * each for each in found))


def main() -> None:
    harness.parser(__doc__).parse_args()
    harness.heading("RkNN on the six tables")
    study = BenchmarksStudy()
    seconds = harness.seconds(lambda: study.compute(BenchmarksSpec()))
    harness.result("the default benchmark", f"{seconds:.1f} s", "60 s", seconds < 60)

    snapshot = study.compute(BenchmarksSpec(splits=10))
    methods = snapshot.spec.methods
    for table in snapshot.tables:
        errors = (f"{method_title(m)} {with_interval(table.interval(m))}" for m in methods)
        harness.result(f"{table.title}, test error over ten splits", ", ".join(errors))
        harness.result(f"{table.title}, RkNN less kNN", with_interval(table.gap("rknn", "knn")))
    harness.result("paired tests", verdict(snapshot))
    knn, rknn, svm = (100 * snapshot.overall(m, "test").mean for m in ("knn", "rknn", "svm"))
    harness.result("RkNN's mean", f"{rknn:.2f} %", f"below kNN's {knn:.2f} %", rknn < knn)
    target = f"within 1.5 points of the SVM's {svm:.2f} %"
    harness.result("RkNN's mean", f"{rknn:.2f} %", target, rknn <= svm + 1.5)


if __name__ == "__main__":
    main()
