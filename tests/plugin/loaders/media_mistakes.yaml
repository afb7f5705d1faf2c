env: pytorch
format: files
recipes:
  neighbouring: Takes the frame before a clip's second
  hanging: Its decoder never gives a frame
  misrated: Resamples to another rate
  wrapping: Keeps its ids in 16 bits
  slipping: Changes one token in an epoch
  unflipped: Flips the image and not its mask
  blended: Resizes masks bilinearly
  shifted: Its labels are off by one
  mishearing: Gives each utterance the next one's transcript
