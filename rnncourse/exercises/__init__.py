"""The exercises: each `lessonNN` lists its own, with their known mistakes, as `EXERCISES`.

A solution is here only if the library has no use for it. The other files hold what lessons share.
"""
