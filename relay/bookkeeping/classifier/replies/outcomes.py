"""Reads an agent's final reply by its wording. `done` needs good odds, as a whole and in each sentence."""

import math
import re

from relay.bookkeeping.classifier import offers, weights
from relay.bookkeeping.classifier.answers import PROPOSE_STATUS, REQUEST_REVIEW, Answer, Message
from relay.bookkeeping.classifier.replies import claims, features, network, parts, signs
from relay.bookkeeping.classifier.replies.parts import Sentence
from relay.bookkeeping.classifier.weights import Features
from relay.bookkeeping.classifier.wording import cue, plain

DONE_ODDS = 0.9
"""Between 0 and this a reply counts as unread. `python -m training` prints what other values would do."""

_MOST_BY_WORDS = 3
"""In the table good news adds up, and enough of it would drown a setback."""

# What a client prints in place of a reply, or an agent with nothing to add. It would pass for an answer.
_NO_REPLY = re.compile(
    r"(?:[\w-]+ ){0,4}limit reached.{0,60}|no response requested.*|execution error|\(no content\)|null"
    r"|nothing (?:more|else|further) to [\w ]{1,20}\.?"
)
_NEEDS = cue("""
    once | until | (?:you|someone)(?:'ll| will)? (?:need|have) to | i need
    needs? (?:an?|the|your|admin|root) | if you (?:can )?(?:give|grant|provide|send|share) | please
    需要你 | 请 | 之后.{0,6}[再才] | 等你?.{1,20}[再后]
""")
_BARE = cue(r"""
    ^(?:all )?(?:done|fixed|finished|ok(?:ay)?|sure|yes|summary|changes|好的?|好了|搞定了?|完成了?|已完成
        |总结)\W*$
""")


def delivery_odds(whole: Features, reading: network.Reading) -> float:
    """The table and the network go wrong in different places, so both have a say."""
    done, *others = reading.states.values()
    as_a_whole = done - math.log(sum(map(math.exp, others)))
    return (min(weights.odds("delivered", whole), _MOST_BY_WORDS) + as_a_whole - max(reading.setbacks)) / 4


def judge(message: Message) -> Answer:
    def moved(state: str, by: str, reason: str, resume_when: str = "") -> Answer:
        task = message.candidates[0].id if message.candidates else None
        return Answer(PROPOSE_STATUS, by, task=task, state=state, reason=reason, resume_when=resume_when)

    unread = Answer(REQUEST_REVIEW, "unread")
    if _NO_REPLY.fullmatch(plain(message.text.strip())) or not (reply := parts.of(message.text)):
        return unread
    seen = features.of(reply, message.last_request)
    reading = network.trained().read(features.lines(reply, seen, message.last_request))
    whole = features.together(seen)
    delivered = delivery_odds(whole, reading)
    if delivered >= DONE_ODDS:
        return moved("done", "delivered", _most_telling(reply))
    state = max(("blocked", "verify", "doing"), key=reading.states.__getitem__)
    # A turn that ends with a part done and the rest under way has left partial work.
    unclear = delivered > 0 or (state == "doing" and not features.claims_work(whole))
    if unclear and not features.only_fails(whole):
        return unread
    worst = _what_went_wrong(reply, reading.setbacks)
    waits = next((said for said in offers.closing(message.text) if signs.WAITS.search(plain(said))), "")
    if state == "verify":
        return moved("verify", "waits", waits or offers.question(message.text) or worst.said)
    needs = (one.said for one in reversed(reply) if one != worst and _NEEDS.search(one.read))
    return moved("blocked", "setback", worst.said, waits or next(needs, ""))


def _what_went_wrong(reply: list[Sentence], setbacks: list[float]) -> Sentence:
    """The clearest setback. One that says what would lift it, or what part is done, comes second."""

    def rank(one: Sentence, odds: float) -> tuple[bool, bool, float]:
        return odds > 0 and not _NEEDS.search(one.read), odds > 0 and not claims.is_claim(one.read), odds

    return max(zip(reply, setbacks, strict=True), key=lambda scored: rank(*scored))[0]


def _most_telling(reply: list[Sentence]) -> str:
    """The first claim that says more than "Done", or else the first such sentence."""
    full = [one for one in reply if not _BARE.search(one.read) and not one.read.endswith((":", "?"))]
    return next((one for one in full if claims.is_claim(one.read)), (full or reply)[0]).said
