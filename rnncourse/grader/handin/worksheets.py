"""What Moodle's grading worksheet says about a download: who handed in, when, and in what group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rnncourse.grader.handin.deliveries import Delivered
from rnncourse.grader.handin.names import plain
from rnncourse.grader.handin.platforms import MOODLE, moodle_folder
from rnncourse.grader.handin.roster import Student, listed_in
from rnncourse.grader.handin.tables import Table
from rnncourse.grader.handin.times import worded_time


class Worksheet:
    """`logins` has the holder of each account, and `times` when they last handed in."""

    def __init__(self, table: Table | None) -> None:
        self.logins, self.times = dict[str, str](), dict[str, str]()
        self._groups: dict[str, list[Student]] = defaultdict(list)
        if not table:
            return
        rows = dict(table.body())
        for index, student in listed_in(table):
            account = f"{MOODLE} {student.participant}"
            self.logins[account] = student.id
            self.times[account] = worded_time(table.value(rows[index], "submitted"))
            if student.participant and (group := table.value(rows[index], "group")):
                self._groups[group].append(student)

    def shared_out(self, files: Sequence[Delivered]) -> list[Delivered]:
        """Give each member a copy of their group's files, as if from their own account.

        Moodle drops some signs from a folder's name. Groups that then look alike are not guessed.
        """
        accounts = defaultdict(set)
        for origin in (file.origin for file in files if file.origin.platform == MOODLE):
            accounts[plain(origin.name)].add(origin.account)
        shared = []
        for file in files:
            name = plain(file.origin.name)
            groups = [members for group, members in self._groups.items() if plain(group) == name]
            if name and len(groups) == 1 and accounts[name] == {file.origin.account}:
                folders = (moodle_folder(each.name, each.participant) for each in groups[0])
                shared += [replace(file, parts=(f, *file.parts), is_shared=True) for f in folders]
            else:
                shared.append(file)
        return shared
