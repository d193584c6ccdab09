"""The tables of commands and options, and the parser that reads words by them."""
