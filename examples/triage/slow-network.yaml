# A hardware file may start from another. Here eight devices share one port of 400 Gbit/s.
name: h100-slow-network
base: h100-sxm
network:
  bandwidth: 50 Gbit/s
