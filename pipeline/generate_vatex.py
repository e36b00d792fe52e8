"""Generate the demo's clips, and their captions in VATEX's format.

python pipeline/generate_vatex.py --training training.json --validation validation.json --clips clips --seed 1
"""

from vidgloss.cli.stage import run_stage
from vidgloss.demo.translation import generate_vatex

if __name__ == "__main__":
    run_stage(generate_vatex)
