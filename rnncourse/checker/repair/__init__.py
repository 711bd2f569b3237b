"""Finding the wrong line of an answer, by searching for a small edit that mends it.

`client` asks, from the kernel. All else runs in `worker`, on a copy of the answer. Begin with
`search`, and with the table in `edits`.
"""
