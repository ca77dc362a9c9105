# What examples/profile/orders.c has to do: twice over a million orders, one cache line each.
name: summing orders
hardware: generic-cpu
dtype: fp64
operators:
  - name: sum
    flops: 4.2 MFLOP
    bytes: 134 MB
