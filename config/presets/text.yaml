# Text through nine loaders. With data=PATH, it takes your own files.
run: [text-loaders]
experiments:
  text-loaders:
    datasets: [text-like]
    loaders: [pytorch, memmap, webdataset, litdata, mosaic, huggingface, lance, spdl, grain]
    recipes: [pytorch/stock, tuned]
    workers: [0, 2]  # tokens take less time to read than to send between processes
    repetitions: 1
    budget_s: 120
