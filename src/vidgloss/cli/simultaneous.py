"""`vidgloss translate --wait`: each word is written as soon as it is decided."""

import argparse
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain, count
from typing import TYPE_CHECKING

from vidgloss.artifacts.arrivals import arriving_text
from vidgloss.catalog.simultaneous import WAIT_K
from vidgloss.errors import UserError

if TYPE_CHECKING:
    from vidgloss.inference.simultaneous import Strategy, Utterance
    from vidgloss.inference.translator import Translator

LINES_AT_ONCE = 2000
Output = tuple[str, list[str]]  # text, and warnings


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("simultaneous translation", "Each line is one sentence, read word by word.")
    group.add_argument("--wait", type=int, metavar="K", help="stay at least K words behind the source")
    group.add_argument("--policy", metavar="NAME", help="from `vidgloss list writing-policies` (default: wait-k)")
    group.add_argument("--level", type=float, help="the policy's own number, such as the probability for confidence")
    group.add_argument("--pace", type=float, help="the most words written for each that is read (default: 1)")
    group.add_argument("--whole-clip", action="store_true", help="show a subtitle's frames before they are due")
    group.add_argument("--format", choices=["text", "jsonl"], default="text", help="jsonl writes SimulEval's log")


def chosen_strategy(arguments: argparse.Namespace) -> Strategy | None:
    """None for translation of whole sentences."""
    if arguments.wait is None and arguments.policy is None:
        if arguments.format != "text" or arguments.whole_clip or (arguments.level, arguments.pace) != (None, None):
            raise UserError("--format, --level, --pace and --whole-clip need --wait or --policy.")
        return None
    if arguments.n_best is not None or arguments.beam not in (None, 1):
        raise UserError("Simultaneous translation is greedy, so it takes neither --beam nor --n-best.")
    from vidgloss.inference.simultaneous import Strategy

    policy = WAIT_K.name if arguments.policy is None else arguments.policy
    return Strategy(policy, arguments.level, 1 if arguments.pace is None else arguments.pace, arguments.wait)


def outputs(translator: Translator, strategy: Strategy, arguments: argparse.Namespace, name: str) -> Iterator[Output]:
    from vidgloss.inference.simultaneous import Utterance
    from vidgloss.inference.videos import clips_within, rows_of
    from vidgloss.text.subtitles import FORMATS, Subtitles, begin_subtitles
    from vidgloss.text.words import split_words

    features, interpreter, language = translator.features, translator.interpreter, translator.language
    rows = rows_of(arguments.video, features) if arguments.video and features else None
    pieces = arriving_text(arguments.file)
    pieces = chain([opening := next(pieces, "")], pieces)
    printer = _Printer(as_log=arguments.format == "jsonl")
    if arguments.file.suffix.lower() not in FORMATS and not begin_subtitles(opening.split("\n")[:-1]):
        places = (f"{name}, line {number}" for number in count(1))
        for utterances in _arriving(pieces, language, lambda: Utterance(strategy.new_rule(), next(places))):
            for utterance in utterances if rows is not None else ():  # lines have no times
                utterance.show_clip(0, len(rows), whole=True)  # type: ignore[arg-type]
            yield from printer.follow(utterances, interpreter.follow(utterances, rows))
        return

    subtitles = Subtitles((line.rstrip("\r") for line in "".join(pieces).removesuffix("\n").split("\n")), name)
    speeches = list(subtitles.speeches())
    utterances = [
        Utterance(strategy.new_rule(), f"{name}, line {speech.line}", split_words(speech.text, language), ended=True)
        for speech in speeches
    ]
    if features and rows is not None and speeches:
        clips = clips_within(rows, features, [(speech.start, speech.end) for speech in speeches])
        for utterance, clip in zip(utterances, clips.of_sentence, strict=True):
            utterance.show_clip(clips.first[clip], clips.lengths[clip], arguments.whole_clip)
    printed = list(printer.follow(utterances, interpreter.follow(utterances, rows)))
    if printer.as_log:
        yield from printed
    else:
        texts = [utterance.text or speech.text for utterance, speech in zip(utterances, speeches, strict=True)]
        yield subtitles.with_texts(texts), [problem for _, problems in printed for problem in problems]


def _arriving(pieces: Iterable[str], language: str, begin: Callable[[], Utterance]) -> Iterator[list[Utterance]]:
    """After each piece of text, the lines that it has added to. A word has arrived once a space follows it."""
    from vidgloss.text.words import whole_words

    current, unfinished, begun = begin(), "", False
    for piece in pieces:
        *lines, rest = (unfinished + piece).split("\n")
        touched = []
        for line in lines:
            current.source += whole_words(f"{line} ", language)[0]
            current.ended = True
            touched.append(current)
            current, begun = begin(), False
        words, unfinished = whole_words(rest, language)
        current.source += words
        begun = begun or bool(rest)
        yield from map(list, batched([*touched, current], LINES_AT_ONCE, strict=False))
    if begun:
        current.source += whole_words(f"{unfinished} ", language)[0]
        current.ended = True
        yield [current]


class _Printer:
    """Keeps the lines in their order, though many are translated together."""

    def __init__(self, as_log: bool) -> None:
        self.as_log, self._index, self._shown = as_log, 0, 0

    def follow(self, utterances: Iterable[Utterance], pauses: Iterable[None]) -> Iterator[Output]:
        waiting = deque(utterances)
        for _ in pauses:
            while waiting:
                if not self.as_log:
                    text = waiting[0].text
                    yield text[self._shown :], []
                    self._shown = len(text)
                if not waiting[0].finished:
                    break
                done = waiting.popleft()
                log = json.dumps({"index": self._index, **done.logged()}, ensure_ascii=False)
                yield f"{log if self.as_log else ''}\n", [done.problem] if done.problem else []
                self._index, self._shown = self._index + 1, 0
