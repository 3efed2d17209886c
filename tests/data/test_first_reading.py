"""A study saved by the first release reads its images and arrays as that release did."""

import numpy as np
import pytest

from rnca_gui.data.loading import load
from rnca_gui.data.source import Source
from rnca_gui.files.study.extent import Extent
from tests.data import downloads
from tests.data.downloads import mat, npy, npz, pictures, smooth, write
from tests.pictures import RAMP, encoded

X, Y = np.arange(60.0).reshape(12, 5), np.arange(12) // 4
CLASSES = pictures(["calm/1.png", "glad/2.png"])
INPUTS = {
    "split folders": downloads.SPLIT_FOLDERS,
    "competition": downloads.COMPETITION,
    "one-hot": downloads.ONE_HOT,
    "people": downloads.PEOPLE,
    "UTKFace": downloads.UTKFACE,
    "Yale": downloads.YALE,
    "Yale B": downloads.YALE_B,
    "grey FERET": downloads.GREY_FERET,
    "16 bits": downloads.DEEP,
    "export": CLASSES | pictures(["figures/faces_filters.png"]),
    "AVIF": CLASSES | dict.fromkeys(["calm/3.avif", "calm/4.jpg"], encoded(RAMP, "AVIF")),
    "table beside arrays": {"a.csv": b"u,class\n1,a\n2,b", "X.npy": npy(X), "y.npy": npy(Y)},
    "halves": {"a.mat": mat(Xtest=X + 1, Ltest=Y[::-1], Xtrain=X, Ltrain=Y)},
    "test part": {"a.npz": npz(x_train=X, y_train=Y, x_test=X, y_test=Y)},
    "oblong": {"a.npz": npz(X=smooth(12, 28, 23).reshape(12, -1), y=Y)},
}
# From that release: the start of the checksum, the default label, and how many files it stamped.
RELEASED = {
    "split folders": ("bda39b7adcaf", "folder 1", 8),
    "competition": ("621f8e99aa08", "label", 10),
    "one-hot": ("7dae5910af05", "calm", 7),
    "people": ("687c499bc35c", "folder", 12),
    "UTKFace": ("92dd423ce6fc", "gender", 12),
    "Yale": ("ede12462a300", "condition", 7),
    "Yale B": ("093ec607ed5c", "folder", 8),
    "grey FERET": ("7aab46fc1f2a", "", 6),
    "16 bits": ("56195d952ff8", "", 2),
    "export": ("c1870bc2838a", "folder", 3),
    "AVIF": ("10acdb076c7e", "folder", 3),
    "table beside arrays": ("8bdc302cc662", "class", 1),
    "halves": ("3f3d0db755fe", "Ltest", 0),
    "test part": ("ada9205770f7", "y_train", 0),
    "oblong": ("16ea1e30a51f", "y", 0),
}


@pytest.mark.parametrize("name", INPUTS)
def test_it_reads_as_it_did(tmp_path, name):
    path = write(tmp_path, INPUTS[name])
    source = Source(str(path if len(INPUTS[name]) > 1 else next(path.iterdir())), reading=1)
    # Today's reading comes first, and must leave nothing in the cache for the older one.
    today, data = load(Source(source.path)), load(source)
    stamped = len(Extent.of(source).names)
    assert (data.checksum[:12], data.default_label, stamped) == RELEASED[name]
    assert today.checksum != data.checksum
