"""Records what reaches the program from outside, and gives a trial the values of another run."""
