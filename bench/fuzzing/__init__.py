"""Random C kernels, and the host's compiler as their oracle. The scripts fuzz_*.py drive them."""
