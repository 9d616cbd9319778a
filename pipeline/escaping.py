"""Keeping users' text as text in each kind of output."""

import re

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's closing \\, a bare [ or * would be read as its option.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\N{DAGGER}": r"\dag{}",
}


def one_line(text: str) -> str:
    """Without line breaks or the control characters that steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def for_markdown(text: str) -> str:
    # An underscore inside a word is no emphasis, so ease_svr can stay readable in the source.
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in one_line(text))


def for_spreadsheet(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula. Numbers stay as typed."""
    is_formula = re.match(r"\s*[=+@-]", text) and not re.fullmatch(r"[+-]\d*[.,]?\d+([eE][+-]?\d+)?", text)
    return "'" + text if is_formula else text
