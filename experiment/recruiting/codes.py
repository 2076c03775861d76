"""A plain link's completion codes, and finding them in whatever file they were collected in."""

import json
import re
import secrets
from pathlib import Path

from ...stimuli.errors import InputError

LARGEST_FILE = 20_000_000  # bytes
_UNREAD = (".xls", ".ods", ".numbers", ".doc", ".docx", ".odt", ".pages", ".pdf", ".zip")
# Near misses are taken too, so that a mistyped code is reported and not passed over.
_CODE = re.compile(r"(?<![0-9A-Z])C(?:(?=[A-Z]*[0-9])[0-9A-Z]{8,12}|[A-F]{10})(?![0-9A-Z])")
_MISREAD = str.maketrans("OIL", "011")  # no code holds these letters


def new_code() -> str:
    return f"C{secrets.token_hex(5).upper()}"


def codes_in(text: str) -> list[str]:
    return list(dict.fromkeys(code.translate(_MISREAD) for code in _CODE.findall(text.upper())))


def read_codes(file: Path | str) -> str:
    """The codes in a text file of any encoding, or on any sheet of a workbook, one to a line."""
    path = Path(file)
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} holds more than 20 MB; keep only the column of codes")
    if path.suffix.lower() in _UNREAD:
        raise InputError(f"{path}: this kind of file is not read; save it as text, CSV or xlsx")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from ...stimuli.tables import read_sheets

        text = "\n".join(sheet.to_csv() for sheet in read_sheets(path, LARGEST_FILE).values())
    else:
        data = path.read_bytes()  # codes are ASCII, so only UTF-16 needs telling from the rest
        text = data.decode(json.detect_encoding(data), "replace")
    if not (codes := codes_in(text)):
        raise InputError(f"{path} holds no completion code; one looks like C0123456789")
    return "\n".join(codes)
