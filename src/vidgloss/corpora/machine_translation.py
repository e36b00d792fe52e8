"""Chinese for a corpus of English sentences: from an engine, through a durable cache, or from the user's table."""

import logging
import re
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tqdm import tqdm

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.delimited import read_table
from vidgloss.artifacts.files import digest
from vidgloss.artifacts.journal import Journal
from vidgloss.corpora.translation_engine import Engine, NoAnswer, open_engine
from vidgloss.errors import UserError
from vidgloss.settings.corpora import Pace

logger = logging.getLogger(__name__)

HAN = re.compile("[\u3400-\u9fff]")
# So many in a row are the engine's fault, not the sentences'.
REJECTIONS_IN_A_ROW = 20
FAILURES_IN_A_ROW = 3


def one_line(text: str) -> str:
    return " ".join(text.split())


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def rejection(english: str, chinese: str | None) -> str | None:
    """Why a pair is of no use, if it is of none."""
    if not has_words(english):
        return "no English words"
    if chinese is None:
        return "no translation"
    if not chinese:
        return "empty translation"
    return None if HAN.search(chinese) else "echoed translation"


def write_translated(folder: Path, source: Corpus, translations: Sequence[str | None], origin: str) -> None:
    """`source` with one translation a row, less the pairs that are rejected."""
    rows = [{**row, "zh": zh} for row, zh in zip(source.read("train").to_pylist(), translations, strict=True)]
    reasons = [rejection(row["en"], row["zh"]) for row in rows]
    if all(reasons):
        raise UserError(f"{origin} gives no Chinese for any sentence of {source.name}. Check mad.translation.")
    with write_corpus(folder, source.name, ["en", "zh"], ["train"]) as corpus:
        corpus.inherit(source)
        corpus.details["translator"] = origin
        corpus.add("train", [row for row, reason in zip(rows, reasons, strict=True) if not reason])
        for row, reason in zip(rows, reasons, strict=True):
            if reason:
                corpus.drop([row["id"]], reason)
    logger.info("Kept %d of %d translations. Dropped: %s", reasons.count(None), len(rows), Corpus(folder).dropped)


def import_translations(path: Path, ids: Sequence[str], sentences: Sequence[str]) -> list[str | None]:
    """The table's translation of each sentence, matched by id or, if the table has no ids, by the English."""
    table: dict[str, str] = {}
    english = dict(zip(ids, sentences, strict=True))
    column, repeats = "en", 0
    for row in read_table(path, ["id", "zh"], ["en", "zh"], optional=["en"]):
        column = "id" if "id" in row.cells else "en"
        key, chinese = one_line(row[column]), one_line(row["zh"])
        # Ids from another numbering would pair every sentence with a neighbour's translation.
        if column == "id" and (key not in english or one_line(row.cells.get("en", english[key])) != english[key]):
            raise UserError(
                f"{path}, line {row.line}: id '{key}' does not name this sentence in the annotations. "
                "Give the columns en and zh, with no id, to match by the English."
            )
        if table.get(key) and chinese and table[key] != chinese:
            if column == "id":
                raise UserError(f"{path}, line {row.line}: id {key} has a second, different translation. Keep one.")
            repeats += 1
        table[key] = table.get(key) or chinese
    if repeats:
        logger.info("%s translates %d repeated sentences differently. The first translation is used.", path, repeats)
    translations = [table.get(key) for key in (ids if column == "id" else sentences)]
    if gaps := translations.count(None):
        first = ids[translations.index(None)]
        logger.warning("%s has no row for %d of %d sentences, such as id %s.", path, gaps, len(ids), first)
    return translations


def translate(sentences: Sequence[str], name: str, url: str | None, pace: Pace | None, cache: Path) -> list[str | None]:
    """The engine's translation of each sentence. Given a `pace`, it is asked for those that it never answered."""
    journal = Journal(cache / "translations" / f"{name}-en-zh-{digest(url and url.rstrip('/'))}")
    # In the order of their hashes, so that a film's credits do not come as one run of echoes.
    wanted = sorted(_unanswered(set(filter(has_words, sentences)), journal), key=digest)
    if wanted:
        with open_engine(name, url, pace) as engine:
            hours = len(wanted) / engine.pace.requests_per_second / 3600
            logger.info("Asking %s for %d sentences, which takes at least %.1f hours.", name, len(wanted), hours)
            _Campaign(engine, journal, wanted).run()
    return [journal.entries[text] or "" if text in journal.entries else None for text in sentences]


def _unanswered(sentences: Iterable[str], journal: Journal) -> list[str]:
    """A sentence that the engine declined is entered as None. An empty entry may stand for an error page."""
    return [sentence for sentence in sentences if journal.entries.get(sentence, "") == ""]


class _Campaign:
    """Asks for sentences on several threads, and stops when the engine, not a sentence, is at fault."""

    def __init__(self, engine: Engine, journal: Journal, sentences: Sequence[str]) -> None:
        self.engine, self.journal, self.sentences = engine, journal, sentences
        self.queue = iter(sentences)
        self.lock = threading.Lock()
        self.progress = tqdm(total=len(sentences), unit=" sentences", disable=None)
        self.doubtful: dict[str, str | None] = {}  # rejected answers, recorded once the engine shows that it works
        self.rejections_in_a_row = self.failures_in_a_row = 0
        self.last_failure = ""

    def run(self) -> None:
        with self.progress, ThreadPoolExecutor(self.engine.threads) as pool:
            try:
                for worker in as_completed([pool.submit(self._work) for _ in range(self.engine.threads)]):
                    worker.result()
            finally:
                self.engine.stopped.set()
        if self.doubtful and any(map(HAN.search, filter(None, self.journal.entries.values()))):
            self.journal.record(self.doubtful)
        if self.last_failure:
            raise self._unfinished(f"did not answer for every sentence ({self.last_failure})")

    def _work(self) -> None:
        for sentence in self.queue:
            with self.lock:
                earlier = list(self.doubtful)  # a slow good answer says nothing about those rejected meanwhile
            try:
                self._answered(sentence, one_line(self.engine.translate(sentence)), earlier)
            except NoAnswer as failure:
                if self.engine.stopped.is_set():
                    return
                self._failed(str(failure))

    def _answered(self, sentence: str, answer: str, earlier: list[str]) -> None:
        with self.lock:
            self.progress.update()
            self.failures_in_a_row = 0
            if not rejection(sentence, answer):
                confirmed = {text: self.doubtful.pop(text) for text in earlier if text in self.doubtful}
                self.journal.record({**confirmed, sentence: answer})
                self.rejections_in_a_row = 0
                return
            self.doubtful[sentence] = answer or None
            self.rejections_in_a_row += 1
            if self.rejections_in_a_row >= REJECTIONS_IN_A_ROW:
                raise self._unfinished(f"gave no Chinese for {REJECTIONS_IN_A_ROW} sentences in a row")

    def _failed(self, cause: str) -> None:
        with self.lock:
            self.failures_in_a_row += 1
            self.last_failure = cause
            if self.failures_in_a_row >= FAILURES_IN_A_ROW:
                raise self._unfinished(f"has stopped answering ({cause})")

    def _unfinished(self, problem: str) -> UserError:
        left = _unanswered(self.sentences, self.journal)
        return UserError(
            f"{self.engine.name} {problem}. Sentences left: {len(left):,}, such as {left[0]!r}. The finished ones are "
            "kept, so run again later. If this persists, check mad.translation.url or lower its requests_per_second."
        )
