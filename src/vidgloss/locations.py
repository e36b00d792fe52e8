"""Where the workflow, its stages and the models' recipes lie."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; an editable install uses the checkout's.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
RECIPES = BUNDLE / "models"
