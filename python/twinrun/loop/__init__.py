"""Follows the training loop: its modules, its optimizers, and where its steps end."""
