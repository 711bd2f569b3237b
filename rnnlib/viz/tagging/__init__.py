"""`highlighter`: a line of Python to type in, coloured by the taggers that lesson 15 trains."""
