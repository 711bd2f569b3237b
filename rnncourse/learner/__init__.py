"""What a learner uses: their own folder of lessons, and the calls that a lesson makes.

- The commands (`commands`): `course_folder` copies and restores lessons, and `lab` opens them.
- Upgrading: `editions` finds a copy's original, and `merge` puts the learner's work into the new
  edition, using `matching` for its cells and `definitions` for the names in its code.
- In a lesson: `answers` (check, checked), `predictions` (guess, reveal), `catch_up`, `course_map`.
- `progress_file` stores passed exercises and guesses.
"""
