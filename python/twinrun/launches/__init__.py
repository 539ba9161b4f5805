"""Records work that bypasses PyTorch's dispatcher: Inductor, Triton and CUDA graphs."""
