"""Compares two versions of a program layer by layer, in the trials of `--allow rounding`.

A *boundary* is a tensor that enters or leaves a module, its gradient, or a result that the program
reads out. Each trial keeps the values at its boundaries, and notes the ops between them.

1. `record`: run A.
2. `observe`: run B. At its end, its sequences and its modules are paired with run A's.
3. `graft`: run B, with each boundary overwritten by run A's values once it has been kept. What
   still differs at a boundary was added by the ops since the boundaries before it.
4. `prove`: run B, with only those boundaries overwritten that added more than rounding.

The comparison runs here and not in the launcher, because a graft must pair its rows while the
program waits. It writes numbers and places, which core/report puts into words.
"""
