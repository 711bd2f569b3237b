"""Finding the wrong line of an answer, by searching for a small mutation that makes it pass.

`client` sends the request from the kernel. All else runs in the `worker` process, on a copy of the
answer. Begin with `search`, and with the table of rules in `mutations`.
"""
