"""A header under construction, with the steps that use it in both languages."""

import itertools
import keyword
import random
from typing import NamedTuple

# Legal in C++, and reserved in Python.
KEYWORDS = ["from", "lambda", "None", "pass", "in", "is", "def", "global", "yield", "with"]


class Code(NamedTuple):
    cpp: str
    python: str


def python_name(name):
    return name + "_" * keyword.iskeyword(name)


def call(function, arguments):
    return Code(
        f"{function.cpp}({', '.join(each.cpp for each in arguments)})",
        f"{function.python}({', '.join(each.python for each in arguments)})",
    )


class Header(random.Random):
    """In a step's Python, `h` is the header's namespace."""

    def __init__(self, seed):
        super().__init__(seed)
        self.namespace = f"h{seed}"
        self.declarations, self.instances = [], []
        self.steps = []  # pairs of code, and whether it is a question
        self.records = {}
        self.enums, self.structs = [], []
        self._numbers = itertools.count()
        self._keywords = self.sample(KEYWORDS, 3)

    def chance(self, probability=0.5):
        return self.random() < probability

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def odd_name(self, stem):
        """Now and then, one that Python has to spell differently."""
        return self._keywords.pop() if self._keywords and self.chance(0.15) else self.name(stem)

    def declare(self, text):
        self.declarations.append(text)

    def place(self, name, text, in_class=False):
        """Declares it in a random scope, and gives its name there."""
        scope = self.name("Scope")
        opening, is_visible = self.choice(
            [("", False)] * 3
            + [(f"namespace {scope}", True), (f"inline namespace {scope}", False)]
            + [(f"struct {scope}", True)] * in_class
        )
        self.declare(f"{opening} {{ {text} }};" if opening else text)
        path = [scope] * is_visible
        return Code("::".join([self.namespace, *path, name]), ".".join(["h", *path, python_name(name)]))

    def function(self, result, parameters, body, stem="f"):
        name = self.odd_name(stem)
        return self.place(name, f"inline {result} {name}({parameters}) {{ {body} }}")

    def do(self, cpp, python=None):
        self.steps.append((Code(cpp, python or cpp), False))

    def ask(self, cpp, python=None):
        self.steps.append((Code(cpp, python or cpp), True))

    def variable(self, value, stem="v"):
        name = self.name(stem)
        self.do(f"auto {name} = {value.cpp}", f"{name} = {value.python}")
        return name

    def text(self):
        lines = "\n".join(self.declarations)
        return f'#pragma once\n#include "oracle.h"\nnamespace {self.namespace} {{\n{lines}\n}}\n'

    def program(self):
        lines = "\n".join(f"ASK({code.cpp});" if asks else f"{code.cpp};" for code, asks in self.steps)
        return f"namespace {self.namespace} {{ void run() {{\n{lines}\n}} }}\n"
