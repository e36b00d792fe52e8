"""A tiny MAD in the published formats, and a translation engine for it that can misbehave."""

import json
import threading
import time
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import h5py
import numpy as np

MOVIES = ("0001_Alpha", "10142")
MOVIE_SECONDS = 20


def sentences(count):
    people, deeds = ["A man", "The girl", "Nobody", "An old dog", "She"], ["runs", "waits", "sings", "sits", "eats"]
    return [f"{people[n % 5]} {deeds[n // 5 % 5]} by door {n}." for n in range(count)]


def chinese(sentence):
    """One Han character for each character of the English, so that a mix-up shows."""
    return "".join(chr(0x4E00 + ord(character)) for character in sentence)


def write_mad_files(folder, texts, width=768):
    folder.mkdir(parents=True, exist_ok=True)
    entries = {
        str(n): {"movie": MOVIES[n % 2], "movie_duration": MOVIE_SECONDS, "ext_timestamps": [n % 18, n % 18 + 2.5]}
        | {"sentence": text, "tokens": text.split()}
        for n, text in enumerate(texts)
    }
    (folder / "MAD_train.json").write_text(json.dumps(entries))
    with h5py.File(folder / "CLIP_L14_frames_features_5fps.h5", "w") as file:
        for seed, movie in enumerate(MOVIES):
            file[movie] = np.random.default_rng(seed).normal(size=(5 * MOVIE_SECONDS, width)).astype(np.float32)


class FakeEngine:
    """Answers as Google's page does, or on /translate as LibreTranslate does.

    `fault(sentence, attempt)` may give a status, "hang", "drop", "echo", "empty" or "captcha".
    """

    def __init__(self, fault=lambda sentence, attempt: None):
        self.fault = fault
        self.asked, self.answered, self.times = Counter(), Counter(), []
        self.lock = threading.Lock()

    def __call__(self, request):
        address = urlsplit(request.path)
        self.query = query = {name: values[0] for name, values in parse_qs(address.query).items()}
        sentence = query["q"]
        with self.lock:
            self.times.append(time.monotonic())
            self.asked[sentence] += 1
            fault = self.fault(sentence, self.asked[sentence])
            self.answered[sentence] += fault in (None, "echo", "empty")
        if fault == "hang":
            request.hang()
        elif fault == "captcha":
            request.reply(b"<p>Are you a robot?</p>")
        elif isinstance(fault, int):
            request.reply(status=fault, headers={"Retry-After": getattr(self, "retry_after", None)})
        elif fault != "drop":
            answer = {"echo": sentence, "empty": "", None: chinese(sentence)}[fault]
            page = f'<div class="result-container">{answer}</div>'
            body = json.dumps({"translatedText": answer}) if address.path == "/translate" else page
            request.reply(body.encode(), headers={"Content-Type": "text/html; charset=utf-8"})


def write_vatex(folder, held_out):
    """Its first clip, which the seed holds out, has the sentence `held_out`."""
    texts = [held_out, "One more.", "And another."]
    clips = [
        {"videoID": f"{name}_0_9", "enCap": [en], "chCap": [chinese(en)]} for name, en in zip("abc", texts, strict=True)
    ]
    (folder / "resources/vatex").mkdir(parents=True)
    (folder / "resources/vatex/vatex_validation_v1.0.json").write_text(json.dumps(clips))
