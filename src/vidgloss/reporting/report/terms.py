"""What the page's terms mean, for a reader of neither paper."""

import re

from vidgloss.catalog.metrics import METRICS
from vidgloss.catalog.models import BUILT_IN
from vidgloss.catalog.policies import POLICIES
from vidgloss.catalog.simultaneous import WRITING_POLICIES

WHOLE_TERM = r"(?<![A-Za-z]){}(?![\w-])"  # BLEU in ΔBLEU, and not in BLEU-4
# Term: the pattern that finds it in a text, and its meaning.
TERMS = {
    "Mask": (r"(End|Random) \d+%", "That share of the source's words is hidden, at its end or at random."),
    "Another clip": ("Another clip", "The wrong-clip control: the model is given a clip of some other test sentence."),
    "VATEX": ("VATEX", "Short clips, each described in English and Chinese."),
    "MAD": ("MAD", "Audio descriptions of films, machine-translated. Its licence keeps its text off this page."),
    "OpenSubtitles": ("OpenSubtitles", "Translated subtitles, without video."),
    "Latency": ("[Ll]atency", "The time waited before a caption, as a share of the events' length."),
    "LAAL": (
        "LAAL",
        "By how many source words a simultaneous translation lags, on average. AL, DAL and YAAL are its kin.",
    ),
    "Teacher": ("[Tt]eacher", "A captioner that is trained on whole events."),
    "Student": ("[Ss]tudent", "A captioner of events' beginnings, whose end detector decides when to speak."),
    "ST": (r"\bST\b", "Student-teacher learning. Without it (w/o ST), the student does not imitate the teacher."),
    "S": (r"\bS =", "How well, from 0 to 1, a beginning must be captioned for the detector to learn to fire on it."),
    "F": (r"\bF\b", "The probability above which the end detector fires."),
    "av": (r"\bav\b", "Audio-visual: given both sound and picture."),
    "Visual only": ("visual only", "Given the picture and no sound."),
}


def terms_in(*texts: str) -> dict[str, str]:
    """The meanings of the terms that these texts use."""
    text = "\n".join(texts)
    metrics = (metric for metric in METRICS.values() if metric.summary)
    declared = {m.heading: f"{m.summary.rstrip('.')}. {m.better.title()} is better" for m in metrics}
    declared |= {model.label: model.summary for model in BUILT_IN}
    declared |= {policy.label: policy.summary for policy in POLICIES.values() if policy.summary}
    declared |= {policy.label: policy.summary for policy in WRITING_POLICIES.values() if policy.summary}
    terms = {
        term: (WHOLE_TERM.format(re.escape(term)), meaning.rstrip(".") + ".") for term, meaning in declared.items()
    }
    return {term: meaning for term, (pattern, meaning) in (terms | TERMS).items() if re.search(pattern, text)}
