unit: ms
resources: {cpu: 2, disk: 1}
tasks:
  fetch: {duration: 1.5, needs: disk}
  parse: {duration: 2, needs: {cpu: 2}, after: fetch}
  index: {duration: 3, needs: cpu, after: {fetch: 0.25}}
  store: {duration: 1, needs: [cpu, disk], after: [parse, index]}
