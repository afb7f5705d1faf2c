own_operators: true
refusals:
  moved-and-padded-boxes: cannot pad
  own-function: no function of a PIL image
  captions-of-mixed-sizes: FFCV's batches are fixed buffers
