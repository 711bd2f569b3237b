"""What contributors build with. None of this is in the wheel.

`sources` turns a lesson's source into a notebook, and `build` runs it and stores the result.
`slides` draws the diagrams as SVG, and `site` builds the web site.
"""
