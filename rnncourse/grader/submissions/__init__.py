"""From a platform's download to each student's files.

`downloads` reads the files, `identity` matches them to the `roster`, and `intake` stores them.
"""
