"""RkNN. Its limit on the number of samples is here, where the window can import it quickly."""

from rnca_gui.errors import UserError
from rnca_gui.memory import require_memory
from rnca_gui.methods.moved import forward

# Pickles of version 1 look for the classifier here.
__getattr__ = forward("rknn_classifier")


MAX_SAMPLES = 3000
# The solver's peak with two full-rank factors in double precision.
BYTES_PER_PAIR = 200


def memory_needed(n_samples: int) -> int:
    """The most bytes that training on all pairs of this many samples takes."""
    return BYTES_PER_PAIR * n_samples**2


def check_size(n_samples: int) -> None:
    if n_samples > MAX_SAMPLES:
        raise UserError(
            f"RkNN learns from all pairs: {n_samples:,} training samples would need up to "
            f"{memory_needed(n_samples) / 1e9:,.1f} GB of memory. "
            f"Use a subsample of at most {MAX_SAMPLES:,}."
        )
    require_memory(memory_needed(n_samples), f"RkNN on {n_samples:,} samples", "Use fewer samples.")
