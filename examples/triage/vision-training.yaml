# A ResNet-50 that is faster than the cores that decode its JPEGs.
name: vision training
class: vision
hardware: h100-sxm
phase: train
devices: 8
batch: 2048
flops: 24.5 GFLOP  # for each image, forward and backward
parameters: 25.6M
activation_bytes: 400 MB
image_size: 110 kB
decode_rate: 250 images/s  # on one core
host_cores: 12             # for each device
storage_bandwidth: 1.5 GB/s
storage_latency: 1 ms
