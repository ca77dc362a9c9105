# Three sampled hops over a citation graph that is spread across two nodes.
name: graph network
class: graph
hardware: a100-sxm-80
phase: train
devices: 16
batch: 16_384
nodes: 111M
edges: 1.6B
fan_out: [15, 10, 5]
feature_size: 512 B
hidden: 256
edge_cut: 40%
hit_rate: 20%
