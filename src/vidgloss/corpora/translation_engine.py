"""deep-translator's engines, English to Chinese, with the time-outs, rate limit, back-off and privacy they lack."""

import logging
import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest import mock
from urllib.parse import urljoin, urlsplit

import deep_translator
import requests
from deep_translator.exceptions import NotValidLength, TranslationNotFound

from vidgloss.errors import UserError
from vidgloss.settings.corpora import Pace, why_not_to_send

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
    keys: dict[str, str] = field(default_factory=dict)  # environment variable: the translator's argument


MYMEMORY = "https://api.mymemory.translated.net/get"  # deep-translator's address is plain HTTP
DEEPL_PRO = "https://api.deepl.com/v2/"  # deep-translator's is that of the free plan, whose keys end in ":fx"
ENGINES = {
    "google": EngineKind(deep_translator.GoogleTranslator, "en", "zh-CN"),
    "libre": EngineKind(deep_translator.LibreTranslator, "en", "zh", {"LIBRE_API_KEY": "api_key"}),
    "deepl": EngineKind(deep_translator.DeeplTranslator, "en", "zh", {"DEEPL_API_KEY": "api_key"}),
    "baidu": EngineKind(
        deep_translator.BaiduTranslator, "en", "zh", {"BAIDU_APPID": "appid", "BAIDU_APPKEY": "appkey"}
    ),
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
        """The engine's answer, which is empty if it declines this sentence. An error page is no answer."""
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
            except UserError:
                raise
            except Exception as error:  # its types share no base, and its messages may hold the key
                cause = "a page with no translation" if isinstance(error, TranslationNotFound) else type(error).__name__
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
        keys = {argument: os.environ[variable] for variable, argument in self.kind.keys.items()}
        translator = self.kind.translator(source=self.kind.english, target=self.kind.chinese, **keys)
        if self.url:
            appends_path = self.name in ("libre", "deepl")
            translator._base_url = self.url.rstrip("/") + "/" if appends_path else self.url
        elif self.name == "mymemory":
            translator._base_url = MYMEMORY
        elif self.name == "deepl" and not translator.api_key.endswith(":fx"):
            translator._base_url = DEEPL_PRO
        return translator

    @property
    def threads(self) -> int:
        """Enough to keep up the rate while answers take a second, within the session's pool of connections."""
        return min(math.ceil(self.pace.requests_per_second), requests.adapters.DEFAULT_POOLSIZE)


class _Session(requests.Session):
    """What an engine's module gets in place of `requests`, since deep-translator takes no options for it."""

    def __init__(self, engine: str, timeout_seconds: float) -> None:
        super().__init__()
        self.engine, self.timeout_seconds = engine, timeout_seconds

    def request(self, method: Any, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        if self.engine == "deepl":  # it no longer takes a GET, or a key among the parameters
            form = options.pop("params")
            method, options = (
                "POST",
                {"data": form, "headers": {"Authorization": f"DeepL-Auth-Key {form.pop('auth_key')}"}},
            )
        # A proxy would be shown a plain request to this machine. For HTTPS it only carries a tunnel.
        options |= {"timeout": self.timeout_seconds, "proxies": {"http": ""}}
        response = super().request(method, url, **options)
        response.raise_for_status()
        # MyMemory gives its errors with status 200, in the place of the translation.
        if self.engine == "mymemory" and (status := int(response.json()["responseStatus"])) != 200:
            response.status_code = status
            raise requests.HTTPError(response=response)
        return response

    def get_redirect_target(self, response: requests.Response) -> str | None:
        """A redirect carries the text along, so it is followed only within the chosen host."""
        if target := super().get_redirect_target(response):
            asked, offered = urlsplit(response.url), urlsplit(urljoin(response.url, target))
            if asked[:2] != offered[:2]:
                raise UserError(
                    f"{self.engine} redirects to {offered.scheme}://{offered.netloc}, which you did not choose, so "
                    "nothing was sent there. Correct mad.translation.url or, if that is a check for robots, run later."
                )
        return target


@contextmanager
def open_engine(name: str, url: str | None, pace: Pace | None) -> Iterator[Engine]:
    if problem := why_not_to_send(name, url, pace):
        raise UserError(problem)
    assert pace
    kind = ENGINES[name]
    if missing := [key for key in kind.keys if not os.environ.get(key)]:
        raise UserError(f"The {name} engine needs its key. Set {' and '.join(missing)} in the environment.")
    module = sys.modules[kind.translator.__module__]
    with _Session(name, pace.timeout_seconds) as session, mock.patch.object(module, "requests", session):
        yield Engine(name, url, pace)
