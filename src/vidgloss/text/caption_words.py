"""The part of a caption that a captioner learns."""

from vidgloss.text.tokenizers import WordTokenizer


def caption_words(caption: str) -> str:
    """Lower-cased, without punctuation: no score counts it, and a full stop would be a free hit in word accuracy."""
    return " ".join(word for word in WordTokenizer.split(caption) if word[0].isalnum())
