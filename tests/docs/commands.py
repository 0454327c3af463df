"""What `drumlin --help` offers, and whether a command line keeps to it."""

import re
import subprocess
from functools import cache

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
# A command is at the start of a line, after a prompt, a pipe, a bracket or ./dev run.
USE = re.compile(r"(?:^ *|\$ |\| |\(|run )drumlin ((?:[^\n#|;)\\]|(?<! )\||\\\n?)+)", re.MULTILINE)


@cache
def help_of(*words):
    return subprocess.check_output(["drumlin", *words, "--help"], encoding="utf-8")


def commands_under(*words):
    listing = help_of(*words).partition("\nCOMMANDS:\n")[2].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


def all_commands(*words):
    """These words, and all the commands beneath them."""
    yield words
    for name in commands_under(*words):
        yield from all_commands(*words, name)


def flags_of(*words):
    """Those that it lists, and not those that a description or an example only names."""
    lines = re.findall(r"^ +(?:-\w, +)?--\S+", help_of(*words), re.MULTILINE)
    return set(FLAG.findall("\n".join(lines))) | {"--help"}


def faults_in(text):
    """Each command or flag in the text that drumlin lacks."""
    for line in USE.findall(QUOTED.sub("TEXT", text)):
        words = ()
        for word in line.split():
            if not commands_under(*words) or not re.fullmatch("[a-z]+", word):
                break
            if word not in commands_under(*words):
                yield " ".join(["drumlin", *words, word])
                break
            words += (word,)
        known = set().union(*(flags_of(*each) for each in all_commands(*words)))
        for flag in sorted(set(FLAG.findall(line)) - known):
            yield " ".join(["drumlin", *words, flag])
