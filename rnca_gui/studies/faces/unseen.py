"""What the Faces study tells the user when it tests on unseen classes."""

from rnca_gui.data.audit.finding import Finding, Mend
from rnca_gui.data.task import Task

NO_DISTANCE = (
    "A classifier can only name its training classes, and has no distance to search others by."
)
# From this many test classes, a plane or a space is too crowded to keep them apart.
MANY_CLASSES, MOST_FEW_COMPONENTS = 10, 3
ADVISED_COMPONENTS = 32


def few_components(task: Task, count: int) -> tuple[Finding, ...]:
    """A finding if `count` components are too few for a fair comparison with plain distances."""
    classes = len(task.classes) - len(task.training_classes)
    advised = min(ADVISED_COMPONENTS, task.train.X.shape[1])
    if classes < MANY_CLASSES or count > MOST_FEW_COMPONENTS or count == advised:
        return ()
    text = (
        f"{('One component is', f'{count} components are')[count > 1]} too few to keep {classes:,} "
        f"unseen classes apart, while plain kNN has all {task.train.X.shape[1]:,} features."
    )
    mend = Mend(f"Use {advised}", f"--n-components {advised}", {"n_components": advised})
    return (Finding("few_components", (), text, mend),)
