# Every weight is used for thousands of tokens, so arithmetic is the limit.
name: LLM prefill
class: transformer
hardware: h100-sxm
model: llama-8b.json
phase: prefill
batch: 1
seq: 4096
