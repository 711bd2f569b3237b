"""Notes on a student's work. They are stored and compared by code, so their words can change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

# These leave the mark final.
_FOR_INFORMATION = {
    "not-a-notebook": "{0} is not a notebook.",
    "uses-pytorch": "An answer uses PyTorch.",
    "stopped": "{0}: {1}.",
    "defined-twice": "{0} is written more than once, and the last one counts.",
    "no-comment": "{0} lost points with no comment to say why.",
    "not-on-roster": "Not on the roster.",
    "also-under": "The same notebook is also under {0}.",
    "canvas-late": "Canvas marks it late.",
    "hours-late": "{0} hours late.",
    "no-time": "Nothing says when it was handed in.",
    "remark": "{0}",
}
# These hold the mark back, until their cause is fixed or the instructor settles them.
_HOLDING_THE_MARK = {
    "unreadable-file": "{0} {detail}.",
    "wrong-assignment": "{0} has none of the questions of {1}.",
    "more-files": "{0} more files are kept, and were not graded.",
    "only-receipt": "Only Blackboard's receipt came, with no file.",
    "no-owner": "Nothing says whose {0} is.",
    "evidence-conflicts": "Whose is it? Here {detail}.",
    "name-differs": "It seems to be by {0}, but the name on {1} is {2}.",
    "other-canvas-account": "It seems to be by {0}, but comes from another account on Canvas.",
    "second-account": "It seems to be by {0}, who handed in from another account.",
    "namesakes": "It may be by {0}, but two accounts have that name.",
    "identity-differs": "Their {0} differs: are they all by one student?",
    "came-together": "Their last two notebooks came together. Is the right one counted?",
    "later-answers": "A later notebook has other written answers than the one that counts.",
    "stray-prose": "A written answer is blank, but they wrote under no question.",
    "answer-in-file": "A written answer is blank. Is it in {0}?",
    "mark-outdated": "{0} has changed since it was marked by hand.",
    "over-maximum": "{0} has {1} points by hand, but is worth {2}.",
    "total-outdated": "Their work has changed since their total was set by hand.",
    "total-out-of": "Their total was set out of {0}, and not {1}.",
    "time-unconfirmed": "Its time, {0}, was written by the student's own program, and the "
    "exchange that could confirm it was not found. Set c.Exchange.root in nbgrader_config.py.",
}
# These hold it back until the command that they give is run.
_NEEDING_A_COMMAND = {
    "regrade": "It must be graded again: run `rnnlib class grade`.",
    "late-undecided": "Canvas marks {2} late, and does not say by how much. Look its time up "
    'there, and run `rnnlib class adjust {0} {1} --handed-in "YYYY-MM-DD HH:MM"`.',
    "time-undecided": "Nothing says when it was handed in, so its late penalty is not known. Run "
    '`rnnlib class adjust {0} STUDENT --handed-in "YYYY-MM-DD HH:MM"`, or grade the files again '
    "with `--handed-in`, or on Moodle with `--worksheet`.",
    "time-contradicted": "It claims the time {2}, but reached the exchange at {3}. To charge "
    'for that, run `rnnlib class adjust {0} {1} --handed-in "{3}"`, or give the time you accept.',
}
MESSAGES = _FOR_INFORMATION | _HOLDING_THE_MARK | _NEEDING_A_COMMAND
_LEAVING_WORK_OUT = {
    *("not-a-notebook", "unreadable-file", "wrong-assignment", "more-files", "only-receipt"),
    *("later-answers", "stray-prose", "answer-in-file"),
}


@dataclass(frozen=True)
class Note:
    """Two notes are the same if their codes and subjects are. `detail` only adds words."""

    code: str
    subjects: tuple[str, ...] = ()
    detail: str = field(default="", compare=False)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        return cls(stored["code"], tuple(stored["subjects"]), stored["detail"])

    @property
    def holds_mark(self) -> bool:
        """Whether the mark may be wrong for as long as this note is open."""
        return self.code not in _FOR_INFORMATION

    @property
    def can_be_settled(self) -> bool:
        """Whether `settle` can accept it. The other notes give a command to run."""
        return self.code not in _NEEDING_A_COMMAND

    @property
    def leaves_work_out(self) -> bool:
        """Whether accepting it may give nothing for work that was handed in."""
        return self.code in _LEAVING_WORK_OUT

    def __str__(self) -> str:
        return MESSAGES[self.code].format(*self.subjects, detail=self.detail)
