from rnca_gui.checkpoint import Cancelled, watching


def cancelled_after(checkpoints):
    """The block is cancelled once it has passed this many checkpoints."""
    allowed = iter(range(checkpoints))

    def watch(*_):
        if next(allowed, None) is None:
            raise Cancelled

    return watching(watch)
