"""Cutting a message into the pieces that the rules read."""

import re
import unicodedata

_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
# Not after an abbreviation, nor inside a quotation.
_SENTENCE_END = re.compile(
    r"(?<=[。\n])|(?<=[！？])(?![”」』）])"
    r"|(?<=[.!?])(?=\s)(?<!\b[A-Za-z]\.[A-Za-z]\.)(?<!\b(?:vs|cf|Dr|Mr|Ms)\.)(?<!\bMrs\.)"
)
_CLAUSE_END = re.compile(
    r"[,;!。\n~、—]|(?<=\?)|[.:](?![\w/\\])|\s-+\s|\s(?=but )|(?<=[一-鿿]) (?=[一-鿿])|(?<=[一-鿿]):"
)
# Traditional characters among the words that the rules know, and typographic quotes.
_PLAIN = str.maketrans(
    "謝幫請麼嗎這個們為對沒問題錯誤還記錄務見說話開關刪寫測試繼續區別裡會厲現讓給換調檢復報頁碼檔樣確認‘’“”",
    "谢帮请么吗这个们为对没问题错误还记录务见说话开关删写测试继续区别里会厉现让给换调检复报页码档样确认''\"\"",
)
# Anywhere but inside an English word. `\b` would miss the start of one that follows a Chinese character.
EDGE = r"(?!(?<=[a-z0-9'])[a-z0-9'])"


def any_of(phrases: str) -> str:
    """A pattern for any of these patterns, which ` | ` or a new line separates. It splits no English word.

    A line that starts with `|` continues the one above it.
    """
    listed = re.split(r" \| |\s*\n\s*", phrases.strip().replace("\n        |", "|"))
    return f"(?:{EDGE}(?:{'|'.join(listed)}){EDGE})"


def cue(phrases: str) -> re.Pattern[str]:
    """For text in `plain` form."""
    return re.compile(any_of(phrases))


def plain(text: str) -> str:
    """Lower case, half-width and simplified."""
    return unicodedata.normalize("NFKC", text).lower().translate(_PLAIN)


def prose(text: str) -> str:
    return _FENCED.sub("", text)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(prose(text)) if (sentence := part.strip())]


def clauses(text: str) -> list[str]:
    """The clauses, in `plain` form. A question keeps its question mark."""
    return [clause for part in _CLAUSE_END.split(plain(prose(text))) if (clause := " ".join(part.split()))]


def ends(text: str, limit: int) -> str:
    """The two ends of a text, about `limit` characters in all: a request comes before or after a paste."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"
