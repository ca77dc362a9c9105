# Decoding and the model take about as long as each other.
name: vision serving
class: vision
hardware: l4
phase: serve
batch: 16
rate: 1200 QPS
flops: 35 GFLOP
parameters: 86M
activation_bytes: 20 MB
decode_rate: 250 images/s
host_cores: 6
