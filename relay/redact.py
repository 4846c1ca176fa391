"""Taking secrets out of text before it is stored or sent."""

import os
import re

MASK = "[redacted]"

_SECRET_NAMES = ("key", "token", "secret", "passw", "pwd", "credential", "密码", "密钥", "口令", "令牌")
_TOKEN_PREFIXES = (
    *("sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    *("glpat-", "xoxb-", "xoxp-", "xoxa-", "AKIA", "ASIA", "AIza", "ya29.", "hf_", "npm_", "pypi-", "eyJ"),
)

# (cues, pattern, replacement). Compiling a pattern costs a hook a millisecond, so a rule is tried only on
# text that holds one of its cues. Each pattern is anchored or bounded, so the time is linear.
_RULES = (
    (("private key",), r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]+-----|\Z)", MASK),
    (("://",), r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}@", rf"\1{MASK}@"),
    (("bearer ", "basic "), r"(?i:(bearer|authorization: *basic) +)[A-Za-z0-9._~+/=-]{12,}", rf"\1 {MASK}"),
    (
        tuple(prefix.lower() for prefix in _TOKEN_PREFIXES),
        rf"(?<![A-Za-z0-9])(?:{'|'.join(_TOKEN_PREFIXES)})[A-Za-z0-9_-]{{12,}}(?:\.[A-Za-z0-9_-]{{8,}})*",
        MASK,
    ),
    (
        _SECRET_NAMES,
        r"""((?i:(?:api|access|private|secret)[ _-]?key|_key|token|secret|passw(?:or)?d|pwd|credentials?"""
        r"""|密码|密钥|口令|令牌)["']? {0,3}(?:[:=：]|是|为) {0,3}["']?)(?!\[redacted)[!#-&(-+\--~]{6,}""",
        rf"\1{MASK}",
    ),
    (("@",), r"(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]++@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}", MASK),
)


def redact(text: str) -> str:
    """`text` without keys, tokens, passwords, e-mail addresses and the path of the home folder."""
    lowered = text.lower()
    for cues, pattern, replacement in _RULES:
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, replacement, text)
    home = os.path.expanduser("~").rstrip("/\\")
    if len(home) > 1 and home in text:
        text = re.sub(rf"(?<![A-Za-z0-9_]){re.escape(home)}(?![A-Za-z0-9_-])", "~", text)
    return text
