# A release pipeline on one build host with a GPU and a shared uplink.
unit: minutes
resources: {cpu: 8, gpu: 1, uplink: 2}
tasks:
  checkout:         {duration: 2,  needs: uplink}
  fetch datasets:   {duration: 9,  needs: {uplink: 2}}
  generate code:    {duration: 3,  needs: cpu, after: checkout}
  lint:             {duration: 6,  needs: {cpu: 2}, after: checkout}
  build core:       {duration: 12, needs: {cpu: 4}, after: generate code}
  build kernels:    {duration: 14, needs: {cpu: 3}, after: generate code}
  build debug:      {duration: 15, needs: {cpu: 4}, after: generate code}
  build bindings:   {duration: 7,  needs: {cpu: 2}, after: build core}
  build manual:     {duration: 8,  needs: cpu, after: build bindings}
  unit tests:       {duration: 9,  needs: {cpu: 3}, after: build core}
  sanitizer tests:  {duration: 16, needs: {cpu: 2}, after: build debug}
  kernel tests:     {duration: 11, needs: [cpu, gpu], after: build kernels}
  model tests:      {duration: 13, needs: {cpu: 2, gpu: 1}, after: [build kernels, build bindings, fetch datasets]}
  benchmarks:       {duration: 10, needs: {cpu: 4, gpu: 1}, after: [build core, build kernels]}
  package:          {duration: 5,  needs: {cpu: 2}, after: [build bindings, build kernels]}
  upload packages:  {duration: 6,  needs: uplink, after: [package, lint, unit tests, kernel tests, model tests]}
  upload manual:    {duration: 3,  needs: uplink, after: build manual}
  # The mirrors need four minutes to catch up.
  announce:         {duration: 1,  after: {upload packages: 4, upload manual: 0, sanitizer tests: 0, benchmarks: 0}}
