name: stored-dsp
lanes: 4
scratch: 1024
engines:
  alu:
    slots: 4
    operations: [add, subtract, multiply, divide, cdiv, remainder, xor, and, or,
                 shift_left, shift_right, less, equal]
    latencies: {multiply: 2, divide: 8, cdiv: 8, remainder: 8}
  valu:
    slots: 3
    operations: [vadd, vsubtract, vmultiply, vdivide, vcdiv, vremainder, vxor, vand, vor,
                 vshift_left, vshift_right, vless, vequal, vbroadcast, multiply_add]
    latencies: {vmultiply: 3, multiply_add: 3, vdivide: 8, vcdiv: 8, vremainder: 8}
  load:
    slots: 2
    latency: 4
    operations: [const, load, load_offset, vload]
    latencies: {const: 1}
  store:
    slots: 1
    operations: [store, vstore]
  flow:
    slots: 2
    operations: [select, vselect, add_imm, jump, cond_jump, cond_jump_rel, jump_indirect,
                 halt, pause, trace_write, coreid]
