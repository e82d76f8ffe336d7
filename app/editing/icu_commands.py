"""Editing an ICU message: adding the target language's branches, and protecting the syntax."""

from app.editing.commands import set_target
from app.editing.session import EditSession
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.segment import Segment
from tm.text.edits import Edit
from tm.text.icu.parser import PLURAL_KINDS, find_message, iter_syntax_spans, parse_message, walk_arguments
lazy from tm.text.icu.branches import add_missing_branches, list_missing_categories
lazy from tm.text.icu.validation import find_message_errors, find_source_arguments


def add_plural_branches(session: EditSession) -> tuple[int, int]:
    """Add the missing plural branches to the target, which starts as a copy of the source if it is empty.

    Return the span of the first branch to translate.
    """
    segment = session.editable_segment
    text, language = segment.target or segment.source, segment.languages.target
    source_arguments = find_source_arguments(segment.source, text)
    if source_arguments is None:
        raise CaesuraError("The source is not an ICU message.")
    for error in find_message_errors(source_arguments, text):
        raise CaesuraError(f"Correct the message first: {error.cause}.")
    plurals = [argument for argument in walk_arguments(parse_message(text)) if argument.kind in PLURAL_KINDS]
    missing = [category for argument in plurals for category in list_missing_categories(argument, language)]
    if segment.target and not missing:
        raise CaesuraError("No plural branch is missing." if plurals else "The target has no plural argument.")
    target = add_missing_branches(text, language)
    set_target(session, target, ChangeCause.SOURCE if not segment.target else ChangeCause.TAG)
    branches = [branch for argument in walk_arguments(parse_message(target)) for branch in argument.branches]
    first = next((b for b in branches if not segment.target or b.selector in missing), None)
    return (first.body_start, first.body_end) if first else (0, 0)


def find_syntax_damage(segment: Segment, edit: Edit) -> str:
    """Return why `edit` of a valid ICU target is rejected, or "" if it is allowed.

    Only a change to existing syntax is rejected, so that a new branch or argument can be typed.
    """
    target = segment.target
    source_arguments = find_message(segment.source)
    if not source_arguments or edit.removed == target or find_message_errors(source_arguments, target):
        return ""
    start, end, text = edit.offset, edit.offset + len(edit.removed), target.mask_codes()
    touches_syntax = any(start < span[1] and span[0] < end for span in iter_syntax_spans(parse_message(target)))
    is_between_keywords = start == end and not any(map(str.isalnum, text[max(start - 1, 0) : start + 1]))
    if not touches_syntax or is_between_keywords:
        return ""
    errors = find_message_errors(source_arguments, edit.apply(target))
    return f"The ICU syntax is protected: with this edit, {errors[0].cause}." if errors else ""
