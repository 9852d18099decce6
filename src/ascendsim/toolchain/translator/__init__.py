"""Turns preprocessed Ascend C into plain C++ for one pass, token by token, keeping every line number.

It runs after the preprocessor, so macros, headers, comments and encodings are already dealt with.
"""
