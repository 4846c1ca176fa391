"""Filters and classifies a person's message, for both the worker and `relay eval`."""

from collections.abc import Callable

from relay.bookkeeping.classifier import follow_ups, noise, off_record, settings
from relay.bookkeeping.classifier.answers import CONTEXT_MESSAGES, NOOP, Answer, Classifier, Message, Said
from relay.bookkeeping.classifier.builtin import BuiltIn
from relay.bookkeeping.classifier.usage import Call
from relay.project import Workspace
from relay.protocol import phrases


def configured(workspace: Workspace, record: Callable[[Call], None]) -> Classifier:
    """The user's model, whose every call goes to `record`, or else the built-in rules."""
    if not (chosen := settings.load()):
        return BuiltIn()
    from relay.bookkeeping.classifier.endpoint import Endpoint  # most drains need no asyncio
    from relay.bookkeeping.classifier.model import Model

    return Model(Endpoint(chosen, record), workspace.template)


def screened(prompt: str) -> str | None:
    """Why no classifier is to see this prompt, if there is a reason."""
    if not (text := noise.own_words(prompt)):
        return "internal"
    if phrases.meaning(text):
        return "phrase"
    return "off-record" if off_record.applies(prompt) else None


def decide(classifier: Classifier, message: Message) -> Answer:
    if reason := screened(message.text):
        return Answer(NOOP, reason)
    message = in_own_words(message)._replace(text=noise.own_words(message.text))
    return follow_ups.read(message) or follow_ups.resumed(message, classifier.request(message))


def decide_reply(classifier: Classifier, message: Message) -> Answer:
    return classifier.reply(in_own_words(message))


def in_own_words(message: Message) -> Message:
    """The message with the context that may be seen: of a turn off the record, only that there was one."""
    context, hidden = [], False
    for age, said in enumerate(message.context, -len(message.context)):
        if said.role == "user":
            said = Said(said.role, off_record.kept(noise.own_words(said.text)))
            hidden = said.text == off_record.PLACEHOLDER
        if said.text and (said.role == "user" or not hidden) and age >= -CONTEXT_MESSAGES:
            context.append(said)
    return message._replace(context=context)
