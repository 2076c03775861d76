"""Naming the cause when a study file is not TOML, which the parser gives only as a place."""

import re
import tomllib

# What the line looks like outside its strings and its comment, and the fix.
_CAUSES = {
    r"[“”„\u2018’«»]": 'replace the curly quotes by straight ones, "like these"',
    r"[\u00a0\u2000-\u200b\u202f\ufeff]": "it holds an invisible or no-break space; type it again",
    r"[−–]\s*\d": "write the minus sign as a plain hyphen",
    r"(?<!:)//|^\s*;": "start a comment with #",
    r"^\s*(```|\{\\rtf)": "this is not part of a study file; save just the settings, as plain text",
    r'""\w.*""': 'write each quote within the text as \\"',
    r"^[^=\[]*:": "write = between the key and its value",
    r"^\s*(\[\s*)?[\w.-]+ +[\w.-]": "a name cannot hold spaces; write _ in their place",
    r"=\s*$": "give it a value, or remove the line",
    r"=[\s\[]*[-+]?\d[\d.]*,\d": "write numbers as 1234.5, with a point and no other separator",
    r"=\s*(\(|[^\[{]*,)": "put a list in square brackets, as in [1, 2]",
    r"[=\[,]\s*-?(\.\d|0\d)": "write numbers as 0.5 and 7, with one digit before the point",
    r"=\s*([$£€]\s*\d|-?\d[\d.]*\s*(?!e[-+]?\d)[^\d\s.,\]}])": "give the number without its unit",
    r"\b(True|TRUE|False|FALSE)\b": "write true and false in lower case",
    r"=[\s\[]*(?!true|false)[^\W\d]": 'put text in quotes, "like these"',
}
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|#.*""")


def explain(error: tomllib.TOMLDecodeError, text: str) -> str:
    """The line, and how to mend it."""
    said, _, place = str(error).rpartition(" (at ")
    lines = text.split("\n")
    number = int(found[0]) if (found := re.search(r"\d+", place)) else len(lines)
    line = lines[number - 1][:1000]
    if said == "Unterminated string":
        return 'a string is never closed; end each that opens with """ by another """'
    return f"line {number}, `{line.strip():.80}`: {_fix(said, line)}"


def _fix(said: str, line: str) -> str:
    if re.match("Cannot (overwrite|declare)|Duplicate", said):
        return "this is given twice; keep one"
    if re.match("Unescaped|Invalid hex|Escaped char", said):
        return r"a single backslash is not allowed; write / in a path, and \\ in text"
    if said == "Unclosed array" and "[" not in line.partition("#")[0]:
        return "the list above this line lacks a comma or its closing ]"
    bare = _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else '""', line)
    if re.search(r'"[^"“]*”\s*[#,\]]', line):  # the string ran on into a comment or the next item
        bare = line
    fixes = (fix for pattern, fix in _CAUSES.items() if re.search(pattern, bare))
    if said == "Unclosed array":
        return next(fixes, "put commas between the items of a list, and ] after the last")
    if said == r"Illegal character '\n'":
        return next(fixes, 'close the quotes on this line, or use """ for several lines')
    return next(fixes, f"{said[0].lower()}{said[1:]}; check the quotes and brackets up to here")
