"""Runs MTCNN's three small networks from their ONNX files, in NumPy."""

from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from rnca_gui.arrays import Floats
from rnca_gui.blas import one_blas_thread


class Network:
    def __init__(self, path: Path) -> None:
        graph = onnx.load_from_string(path.read_bytes()).graph
        self._input = graph.input[0].name
        self._nodes = [(node, _options(node)) for node in graph.node]
        self._weights = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}

    @one_blas_thread()
    def run(self, batch: Floats, *outputs: str) -> list[Floats]:
        values = self._weights | {self._input: batch}
        for node, options in self._nodes:
            inputs = [values[name] for name in node.input]
            values[node.output[0]] = _operate(node.op_type, options, *inputs)
        return [values[name] for name in outputs]


def _options(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}


def _operate(operator: str, options: dict[str, Any], x: Floats, *weights: Floats) -> Floats:
    """Images have the axes (batch, channel, x, y)."""
    match operator:
        case "Transpose":
            return x.transpose(options["perm"])
        case "Flatten":
            return x.reshape(len(x), -1)
        case "MatMul":
            return x @ weights[0]
        case "Add":
            return x + weights[0]
        case "PRelu":
            return np.maximum(x, 0) + np.minimum(x, 0) * weights[0]
        case "Softmax":
            return np.asarray(softmax(x, options["axis"]))
        case "Conv":
            kernels, bias = weights
            windows = sliding_window_view(x, kernels.shape[2:], (2, 3))
            sums: Floats = np.tensordot(kernels, windows, ([1, 2, 3], [1, 4, 5]))
            return sums.swapaxes(0, 1) + bias[:, None, None]
        case "MaxPool":
            return _pooled(x, options["kernel_shape"][0], options["auto_pad"] == b"SAME_UPPER")
    raise ValueError(f"{operator} is not an operator of MTCNN")


def _pooled(x: Floats, side: int, padded: bool) -> Floats:
    """The maximum of every second window. Padding completes the windows at the far edges."""
    if padded:
        margins = [(0, side - 2 + length % 2) for length in x.shape[2:]]
        x = np.pad(x, [(0, 0), (0, 0), *margins], "edge")
    windows = sliding_window_view(x, (side, side), (2, 3))[:, :, ::2, ::2]
    return reduce(np.maximum, (windows[..., i, j] for i, j in np.ndindex(side, side)))
