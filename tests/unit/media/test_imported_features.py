import errno
import shutil
import tracemalloc

import h5py
import numpy as np
import pytest
from given_features import imported, whole

from vidgloss.errors import UserError
from vidgloss.media import feature_files, imported_features
from vidgloss.media.imported_features import given_spec
from vidgloss.media.listings import WantedClip
from vidgloss.settings.given_features import NAMINGS, Naming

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
        return imported(CLIPS, path, "vatex", encoder, tmp_path / "store")

    return run


def test_names_that_macos_saved_decomposed_match(folder, tmp_path):
    np.save(folder / "cafe\u0301.npy", rows(5, 768))
    with h5py.File(folder / "more.h5", "w") as file:
        file["e\u0301te\u0301/un"] = rows(7, 768)
    store = imported(whole("caf\xe9", "\xe9t\xe9/un"), folder, "own", "clip-l14", tmp_path / "store")
    assert store.lengths == {"caf\xe9": 5, "\xe9t\xe9/un": 7}


def test_a_failed_read_drops_no_clip(folder, load, monkeypatch):
    def fail(path):
        raise OSError(errno.EIO, "Input/output error")

    np.save(folder / "a_40.npy", rows(50, 768))
    monkeypatch.setattr(feature_files, "open_array", fail)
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
    assert store.missing == dict.fromkeys(["c_0", "c_40"], Naming.absent)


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
    assert set(store.missing.values()) == {Naming.empty}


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
    store = imported(videos, folder, "own", "mine", folder.parent / "store", 1)
    assert store.lengths == {"val/007": 4, "007": 3, "take 1.5": 5, "pooled": 1}
    assert store.missing == {"Title [x]": Naming.empty}


def test_conflicting_copies_and_wrong_paths_are_refused(folder, load):
    np.save(folder / "a_40.npy", rows(50, 768))
    np.save(folder / "val/a_40.npy", rows(50, 768, seed=1))
    (folder / "trainval.zip").write_bytes(b"PK")
    for name, message in [
        ("", "differ"),
        ("absent", "does not exist"),
        ("trainval.zip", "not a whole HDF5 file or zip file"),
    ]:
        with pytest.raises(UserError, match=message):
            load(folder / name)


def test_vatexs_zip_file_needs_no_unpacking(folder, load):
    np.save(folder / "val/a_40.npy", given := rows(1, 32, 1024))
    (folder / "val/b_0.npy").write_text("cut short")
    shutil.make_archive(folder, "zip", folder)
    store = load(folder.with_suffix(".zip"), "i3d")
    np.testing.assert_array_equal(store.read("a_40"), given[0, ::4])
    assert store.missing["b_0"] == Naming.empty


@pytest.mark.parametrize(
    ("naming", "encoder", "rate", "spec"),
    [
        ("vatex", "i3d", None, ("VATEX's", 1024, 1.25, False)),
        ("mad", "clip-l14", None, ("ViT-L-14-quickgelu/openai", 768, 0.2, True)),
        ("captions", "i3d", None, ("BMT's: RGB plus PWC-Net flow", 1024, 2.56, False)),
        ("captions", "vggish", 1, ("BMT's", 128, 1, False)),
        ("own", "i3d", 2, ("Kinetics: RGB plus RAFT flow", 1024, 2, False)),
        ("own", "mine", 2, ("the user's", 0, 2, False)),
    ],
)
def test_specs_are_those_that_stored_models_record(naming, encoder, rate, spec):
    assert tuple(given_spec(NAMINGS[naming], encoder, rate).identity.values()) == (encoder, *spec)


def test_a_movie_is_never_in_memory_whole(tmp_path):
    with h5py.File(tmp_path / "mad.h5", "w") as file:
        file.create_dataset("movie", (400_000, 32), "f4", fillvalue=1)
    tracemalloc.start()
    store = imported(whole("movie"), tmp_path / "mad.h5", "mad", "mine", tmp_path / "store", 0.2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert store.lengths == {"movie": 400_000} and peak < store.rows.nbytes / 4
