"""The importer, called as its stage calls it."""

from vidgloss.artifacts.features import FeatureStore
from vidgloss.media.imported_features import given_spec, import_features
from vidgloss.media.listings import WantedClip
from vidgloss.settings.given_features import NAMINGS


def whole(*videos):
    return [WantedClip(video, video) for video in videos]


def imported(clips, path, naming, encoder, folder, seconds_per_row=None):
    import_features(clips, path, NAMINGS[naming], given_spec(NAMINGS[naming], encoder, seconds_per_row), folder)
    return FeatureStore(folder)
