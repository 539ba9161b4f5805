"""Records what reaches the program from outside: seeds, listings, batches and checkpoints."""
