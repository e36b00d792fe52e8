"""deep-translator's engines, English to Chinese, with the time-outs, rate limit and back-off that they lack."""

import logging
import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest import mock

import deep_translator
import requests
from deep_translator.exceptions import NotValidLength, TranslationNotFound

from vidgloss.errors import UserError
from vidgloss.settings.corpora import Pace

logger = logging.getLogger(__name__)

FIRST_PAUSE = 4  # request intervals; it doubles with each failure
LONGEST_PAUSE = 300  # seconds
UNTRANSLATABLE_STATUSES = (400, 413, 414, 422)
REFUSING_STATUSES = (401, 402, 403, 404, 456)  # a wrong key or address, or a spent quota


@dataclass(frozen=True)
class EngineKind:
    translator: Any
    english: str
    chinese: str
    keys: tuple[str, ...] = ()  # the environment variables that deep-translator reads


ENGINES = {
    "google": EngineKind(deep_translator.GoogleTranslator, "en", "zh-CN"),
    "libre": EngineKind(deep_translator.LibreTranslator, "en", "zh", ("LIBRE_API_KEY",)),
    "deepl": EngineKind(deep_translator.DeeplTranslator, "en", "zh", ("DEEPL_API_KEY",)),
    "baidu": EngineKind(deep_translator.BaiduTranslator, "en", "zh", ("BAIDU_APPID", "BAIDU_APPKEY")),
    "mymemory": EngineKind(deep_translator.MyMemoryTranslator, "en-GB", "zh-CN"),
}


class NoAnswer(Exception):
    """Every attempt at a sentence failed. The message is the last cause, and never holds a key."""


class Engine:
    """Made by `open_engine`. Threads may share it, and then share its rate limit and its pauses."""

    def __init__(self, name: str, url: str | None, pace: Pace) -> None:
        self.name, self.url, self.pace, self.kind = name, url, pace, ENGINES[name]
        self.stopped = threading.Event()  # set it to end all waiting
        self._lock = threading.Lock()
        self._next_request = 0.0

    def translate(self, sentence: str) -> str:
        """The engine's answer, which is empty if the engine says that it has none."""
        for attempt in range(self.pace.retries + 1):
            self._wait_for_turn()
            pause = FIRST_PAUSE * 2 ** min(attempt, 30) / self.pace.requests_per_second
            try:
                return self._translator().translate(sentence) or ""
            except NotValidLength:
                return ""
            except requests.HTTPError as error:
                assert error.response is not None
                status, retry_after = error.response.status_code, error.response.headers.get("Retry-After", "")
                if status in UNTRANSLATABLE_STATUSES:
                    return ""
                if status in REFUSING_STATUSES:
                    suspects = ", ".join(["mad.translation.url", *self.kind.keys])
                    raise UserError(
                        f"{self.name} refuses to translate (HTTP status {status}). Check {suspects} and your quota."
                    ) from None
                cause, pause = f"HTTP status {status}", max(pause, int(retry_after) if retry_after.isdigit() else 0)
            except Exception as error:  # its types share no base, and its messages may hold the key
                if isinstance(error, TranslationNotFound) and attempt == self.pace.retries:
                    return ""
                cause = type(error).__name__
            if attempt < self.pace.retries:
                logger.warning("%s failed (%s). Pausing for %.2g s.", self.name, cause, min(pause, LONGEST_PAUSE))
                with self._lock:
                    self._next_request = max(self._next_request, time.monotonic() + min(pause, LONGEST_PAUSE))
        raise NoAnswer(cause)

    def _wait_for_turn(self) -> None:
        wait = 0.0
        while not self.stopped.wait(wait):
            with self._lock:
                if (wait := self._next_request - time.monotonic()) <= 0:
                    self._next_request = time.monotonic() + 1 / self.pace.requests_per_second
                    return
        raise NoAnswer("stopped")

    def _translator(self) -> Any:
        # A new one for each request: an instance keeps its sentence, so threads cannot share it.
        translator = self.kind.translator(source=self.kind.english, target=self.kind.chinese)
        if self.url:
            appends_path = self.name in ("libre", "deepl")
            translator._base_url = self.url.rstrip("/") + "/" if appends_path else self.url
        return translator

    @property
    def threads(self) -> int:
        """Enough to keep up the rate while answers take a second, within the session's pool of connections."""
        return min(math.ceil(self.pace.requests_per_second), requests.adapters.DEFAULT_POOLSIZE)


@contextmanager
def open_engine(name: str, url: str | None, pace: Pace) -> Iterator[Engine]:
    kind = ENGINES[name]
    if missing := [key for key in kind.keys if not os.environ.get(key)]:
        raise UserError(f"The {name} engine needs its key. Set {' and '.join(missing)} in the environment.")
    with requests.Session() as session:
        session.hooks["response"].append(lambda response, **_: response.raise_for_status())
        # deep-translator offers no way to pass a time-out, so its module gets a `requests` that has one.
        bounded = SimpleNamespace(
            get=partial(session.get, timeout=pace.timeout_seconds),
            post=partial(session.post, timeout=pace.timeout_seconds),
        )
        with mock.patch.object(sys.modules[kind.translator.__module__], "requests", bounded):
            yield Engine(name, url, pace)
