"""RkNN: the hyperkernel, the problem over pairs of samples, and its solver."""

from rnca_gui.methods.moved import forward

# Pickles of version 1 look for the classifier here.
__getattr__ = forward("rknn_classifier")
