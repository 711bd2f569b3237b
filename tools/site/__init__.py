"""The course as a static site, built with Sphinx: `python run.py site`.

`__main__` gathers the pages: the `tour`, the `lessons` with their `widgets`, and the `reference`.
"""
