"""What the page's terms mean, for a reader of neither paper."""

import re

from vidgloss.catalog.models import BUILT_IN

# Term: the pattern that finds it in a text, and its meaning.
TERMS = {
    "BLEU": ("BLEU", "Overlap of word sequences with the reference, from 0 to 100. Higher is better."),
    "chrF": ("chrF", "Overlap of character sequences with the reference, from 0 to 100. Higher is better."),
    "COMET": ("COMET", "A learned judge of translations, from about 0 to 1. Higher is better."),
    "METEOR": ("METEOR", "Overlap of words, stems and synonyms with the reference, from 0 to 100. Higher is better."),
    **{model.label: (re.escape(model.label), f"{model.summary}.") for model in BUILT_IN},
    "Mask": (r"(End|Random) \d+%", "That share of the source's words is hidden, at its end or at random."),
    "Another clip": ("Another clip", "The wrong-clip control: the model is given a clip of some other test sentence."),
    "VATEX": ("VATEX", "Short clips, each described in English and Chinese."),
    "MAD": ("MAD", "Audio descriptions of films, machine-translated. Its licence keeps its text off this page."),
    "OpenSubtitles": ("OpenSubtitles", "Translated subtitles, without video."),
    "Latency": ("[Ll]atency", "The time waited before a caption, as a share of the events' length."),
    "Teacher": ("[Tt]eacher", "A captioner that is trained on whole events."),
    "Student": ("[Ss]tudent", "A captioner of events' beginnings, whose end detector decides when to speak."),
    "Baseline": ("Baseline", "The teacher, speaking when the event has ended."),
    "Proposed": ("Proposed", "The paper's method: a student, which speaks as soon as its end detector fires."),
    "ST": (r"\bST\b", "Student-teacher learning. Without it (w/o ST), the student does not imitate the teacher."),
    "S": (r"\bS =", "The share of a caption's words that a student must get right for its detector to learn to fire."),
    "F": (r"\bF\b", "The probability above which the end detector fires."),
    "Naive method": ("Naive", "The teacher, stopped after a share of the event. It must know when the event will end."),
    "Cut after fixed seconds": ("Cut after", "The teacher, stopped after the same number of seconds in every event."),
    "av": (r"\bav\b", "Audio-visual: given both sound and picture."),
    "Visual only": ("visual only", "Given the picture and no sound."),
    "Best constant caption": ("constant caption", "One sentence for every event: the score of not looking at all."),
}


def terms_in(*texts: str) -> dict[str, str]:
    """The meanings of the terms that these texts use."""
    text = "\n".join(texts)
    return {term: meaning for term, (pattern, meaning) in TERMS.items() if re.search(pattern, text)}
