"""Random C kernels, and the host's compiler as their oracle. fuzz_compiler.py drives them."""
