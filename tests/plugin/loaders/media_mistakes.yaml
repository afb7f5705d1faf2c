env: pytorch
format: files
recipes:
  neighbouring: Takes the frame before a clip's second
  hanging: Its decoder never gives a frame
  misrated: Resamples to another rate
  wrapping: Keeps its ids in 16 bits
  slipping: Changes one token in an epoch
