name: mi300x
description: AMD Instinct MI300X, 192 GB
sources:
  - https://github.com/stas00/ml-engineering/blob/744d01e/compute/accelerator/README.md
  - https://github.com/stas00/ml-engineering/blob/744d01e/network/README.md
compute:
  fp64: 81.7 TFLOP/s  # not confirmed
  fp64_matrix: 163.4 TFLOP/s  # not confirmed
  fp32: 163.4 TFLOP/s
  tf32: 653.7 TFLOP/s
  bf16: 1307 TFLOP/s
  fp8: 2610 TFLOP/s
  int8: 2600 TFLOP/s
  matrix_efficiency: 51%  # the best product measured: 668.4 TFLOP/s
memory:
  capacity: 192 GiB
  bandwidth: 5300 GB/s
node:
  devices: 8
  bandwidth: 448 GB/s  # the sum over its peers
