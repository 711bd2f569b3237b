"""What Moodle's grading worksheet says about a download: who handed in, when, and in what group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.submissions.names import simplify
from rnncourse.grader.submissions.platforms import MOODLE, moodle_folder
from rnncourse.grader.submissions.roster import Student, students_in
from rnncourse.grader.submissions.tables import Table
from rnncourse.grader.submissions.times import parse_worded_time


class Worksheet:
    """By Moodle account, `logins` has the student's id, and `times` their last submission."""

    def __init__(self, table: Table | None) -> None:
        self.logins, self.times = dict[str, str](), dict[str, str]()
        self._groups: dict[str, list[Student]] = defaultdict(list)
        if not table:
            return
        rows = dict(table.body())
        for index, student in students_in(table):
            account = f"{MOODLE} {student.participant}"
            self.logins[account] = student.id
            self.times[account] = parse_worded_time(table.value(rows[index], "submitted"))
            if student.participant and (group := table.value(rows[index], "group")):
                self._groups[group].append(student)

    def copy_to_members(self, files: Sequence[SubmittedFile]) -> list[SubmittedFile]:
        """Give each member a copy of their group's files, as if from their own account.

        Moodle drops some signs from a folder's name. Groups that then look alike are not guessed.
        """
        accounts = defaultdict(set)
        for origin in (file.origin for file in files if file.origin.platform == MOODLE):
            accounts[simplify(origin.name)].add(origin.account)
        shared = []
        for file in files:
            name = simplify(file.origin.name)
            groups = [members for group, members in self._groups.items() if simplify(group) == name]
            if name and len(groups) == 1 and accounts[name] == {file.origin.account}:
                folders = (moodle_folder(each.name, each.participant) for each in groups[0])
                shared += [replace(file, parts=(f, *file.parts), is_shared=True) for f in folders]
            else:
                shared.append(file)
        return shared
