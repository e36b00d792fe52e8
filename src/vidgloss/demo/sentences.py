"""A toy grammar in English and Chinese: somebody looks at a shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from vidgloss.demo.scenes import COLOURS, GROUNDS, SHAPES, Words

TIMES = {"today": "今天", "this morning": "今天早上", "at noon": "中午", "in the evening": "晚上"}
PEOPLE = {
    "a girl": "一个女孩",
    "a boy": "一个男孩",
    "a teacher": "一位老师",
    "an old man": "一位老人",
    "a cook": "一位厨师",
}
MANNERS = {"quietly": "安静地", "happily": "高兴地", "carefully": "仔细地"}
ACTIONS = {"watches": "看着", "draws": "画着", "describes": "描述着", "points at": "指着"}
SEEN = {
    "red": "红色",
    "yellow": "黄色",
    "black": "黑色",
    "circle": "圆形",
    "square": "正方形",
    "triangle": "三角形",
    "grass": "草地",
    "water": "水面",
    "snow": "雪地",
}


def pick(choices: Mapping[str, object], random: np.random.Generator) -> str:
    return list(choices)[random.integers(len(choices))]


def random_sight(random: np.random.Generator) -> Words:
    return pick(COLOURS, random), pick(SHAPES, random), pick(GROUNDS, random)


@dataclass(frozen=True)
class Sentence:
    time: str
    person: str
    manner: str
    action: str
    sight: Words

    @classmethod
    def about(cls, sight: Words, random: np.random.Generator) -> Self:
        return cls(pick(TIMES, random), pick(PEOPLE, random), pick(MANNERS, random), pick(ACTIONS, random), sight)

    def english(self, complete: bool) -> str:
        """Unless it is complete, it leaves out the colour and the ground, which only the clip then shows."""
        colour, shape, ground = self.sight
        thing = f"{colour} {shape} on {ground}" if complete else shape
        return f"{self.time.capitalize()} {self.person} {self.manner} {self.action} a {thing}."

    def chinese(self) -> str:
        colour, shape, ground = (SEEN[word] for word in self.sight)
        doing = PEOPLE[self.person] + MANNERS[self.manner] + ACTIONS[self.action]
        return f"{TIMES[self.time]}，{doing}{ground}上的{colour}{shape}。"
