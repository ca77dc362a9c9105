# A conjugate-gradient step, scaled until each device has little left to do.
name: simulation
class: simulation
hardware: h100-sxm
devices: 512
dtype: fp64
grid: [1024, 1024, 1024]
flops_per_cell: 60 FLOP
bytes_per_cell: 120 B
state_per_cell: 48 B
kernels: 5
halo_exchanges: 1
reductions: 2
placement: scattered
