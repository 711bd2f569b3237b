"""jsonschema loads the real one if it can, which costs two seconds in each Jupyter process."""

raise ImportError("The tests leave this out. It checks IRIs, which no notebook's schema has.")
