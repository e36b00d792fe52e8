import errno

import h5py
import numpy as np
import pytest

from vidgloss.artifacts.features import FeatureSpec, FeatureStore, write_features
from vidgloss.errors import UserError
from vidgloss.media import imported_features
from vidgloss.media.imported_features import IMPORTED_SPECS, import_features, usual_width
from vidgloss.media.listings import WantedClip

CLIPS = [WantedClip(f"{name}_{start}", name, start, start + 10) for name in "abc" for start in (0, 40)][1:]


def rows(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float16).astype(np.float32)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine/val").mkdir(parents=True)
    return tmp_path / "mine"


@pytest.fixture
def load(tmp_path):
    def run(path, encoder="clip-l14"):
        with write_features(tmp_path / "store", IMPORTED_SPECS[encoder]) as store:
            import_features(CLIPS, path, store)
        return FeatureStore(tmp_path / "store")

    return run


def test_names_that_macos_saved_decomposed_match(folder, tmp_path):
    np.save(folder / "cafe\u0301.npy", rows(5, 768))
    with h5py.File(folder / "more.h5", "w") as file:
        file["e\u0301te\u0301/un"] = rows(7, 768)
    with write_features(tmp_path / "store", IMPORTED_SPECS["clip-l14"]) as store:
        import_features([WantedClip(name, name) for name in ("caf\xe9", "\xe9t\xe9/un")], folder, store)
    assert store.lengths == {"caf\xe9": 5, "\xe9t\xe9/un": 7}


def test_a_failed_read_drops_no_clip(folder, load, monkeypatch):
    def fail(path):
        raise OSError(errno.EIO, "Input/output error")

    np.save(folder / "a_40.npy", rows(50, 768))
    monkeypatch.setattr(imported_features, "open_array", fail)
    with pytest.raises(OSError, match="Input/output"):
        load(folder)


def test_a_folder_of_arrays_is_stored_as_it_is(folder, load):
    given = {"a_40": rows(50, 768), "b_0": rows(51, 768, seed=1), "b_40": rows(20, 768, seed=2)}
    np.save(folder / "a_40.npy", np.asfortranarray(given["a_40"], ">f8"))
    np.save(folder / "val/b_0.npy", given["b_0"][:, None])
    np.save(folder / "val/b_40.npy", given["b_40"][None])
    store = load(folder)
    for name, expected in given.items():
        np.testing.assert_array_equal(store.read(name), expected)
    assert store.spec.unit_length
    assert store.missing == dict.fromkeys(["c_0", "c_40"], imported_features.NO_FEATURES)


def test_a_youtube_id_is_a_key_only_where_it_names_one_clip(folder, load):
    with h5py.File(folder / "clip.h5", "w") as file:
        file["a"], file["b"], file["train/c_0"] = rows(50, 768), rows(50, 768, seed=1), rows(50, 768, seed=2)
    store = load(folder / "clip.h5")
    np.testing.assert_array_equal(store.read("a_40"), rows(50, 768))
    np.testing.assert_array_equal(store.read("c_0"), rows(50, 768, seed=2))
    assert store.missing["b_0"] == store.missing["b_40"] == imported_features.SHARED_KEY


def test_every_fourth_row_of_i3d_is_kept_and_all_lie_within_the_clip(folder, load):
    np.save(folder / "a_40.npy", given := rows(1, 32, 1024))
    store = load(folder, "i3d")
    np.testing.assert_array_equal(store.read("a_40", 0, 10), given[0, ::4])
    assert not store.spec.unit_length


def test_a_bad_array_costs_only_its_clip(folder, load):
    np.save(folder / "a_40.npy", rows(50, 768))
    np.save(folder / "b_0.npy", np.array([{"rows": 1}]), allow_pickle=True)
    np.save(folder / "b_40.npy", np.full((50, 768), np.nan))
    np.save(folder / "c_0.npy", rows(0, 768))
    (folder / "c_40.npy").write_bytes((folder / "a_40.npy").read_bytes()[:5000])
    store = load(folder)
    assert store.lengths == {"a_40": 50}
    assert set(store.missing.values()) == {imported_features.UNUSABLE}


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("a_40", (1, 32, 1024), r"a_40.npy has shape \(1, 32, 1024\).*If i3d made them"),
        ("a_40", (768, 50), "has shape"),
        ("a_40", (50, 7, 768), "has shape"),
        ("a_40", (10, 768), "about 1 rows for each second"),
        ("a_40", (768,), "about 0.1 rows for each second"),
        ("a", (300, 768), "about 30 rows for each second.*not of whole videos"),
        ("video7", (50, 768), "such as video7, is named after a clip"),
    ],
)
def test_other_features_are_refused(folder, load, name, shape, message):
    np.save(folder / f"{name}.npy", rows(*shape))
    with pytest.raises(UserError, match=message):
        load(folder)


def test_an_unknown_encoders_width_is_that_of_most_arrays(folder):
    videos = [WantedClip(name, name) for name in ("val/007", "007", "take 1.5", "Title [x]", "pooled")]
    np.save(folder / "007.npy", rows(3, 6))
    np.save(folder / "val/007.npy", rows(1, 4, 6))
    np.save(folder / "pooled.npy", rows(6))
    (folder / "Title [x].npy").write_text("cut short")
    with h5py.File(folder / "more.h5", "w") as file:
        file["take 1.5"] = rows(5, 6)
    with write_features(folder.parent / "store", FeatureSpec("mine", "", usual_width(videos, folder), 1)) as store:
        import_features(videos, folder, store)
    assert store.lengths == {"val/007": 4, "007": 3, "take 1.5": 5, "pooled": 1}
    assert store.missing == {"Title [x]": imported_features.UNUSABLE}


def test_conflicting_copies_and_wrong_paths_are_refused(folder, load):
    np.save(folder / "a_40.npy", rows(50, 768))
    np.save(folder / "val/a_40.npy", rows(50, 768, seed=1))
    (folder / "trainval.zip").write_bytes(b"PK")
    for name, message in [("", "differ"), ("absent", "does not exist"), ("trainval.zip", "Unzip it")]:
        with pytest.raises(UserError, match=message):
            load(folder / name)
