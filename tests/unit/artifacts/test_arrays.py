import numpy as np
import pytest
from given_features import imported, whole

from vidgloss.errors import UserError
from vidgloss.inference.videos import rows_of
from vidgloss.inspection.features import array
from vidgloss.media.encoders import encoder_spec

READERS = {
    "translate": lambda path: rows_of(path, encoder_spec("logmel")),
    "inspect": lambda path: list(array(path)),
    "import": lambda path: imported(whole("a"), path.parent, "own", "mine", path.parent / "store", 1),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_file_that_is_no_array_is_refused_with_the_cause(tmp_path, reader):
    np.savez(tmp_path / "a.npz", rows=np.ones((3, 128)))
    path = (tmp_path / "a.npz").rename(tmp_path / "a.npy")
    with pytest.raises(UserError, match=r"a\.npy is an \.npz archive"):
        READERS[reader](path)
    np.save(path, np.array([{}], object))
    pickled = path.read_bytes()
    np.save(path, np.ones((3, 128)))
    for content in (b"", b"1,2,3", pickled, path.read_bytes()[:-8], path.read_bytes().replace(b"128)", b"128 ")):
        path.write_bytes(content)
        with pytest.raises(UserError, match=r"a\.npy is not a complete NumPy array"):
            READERS[reader](path)
