env: pytorch
format: files
recipes:
  tuned: The same as pytorch, with a planted pause
knobs:
  tuned: {prefetch: [2]}
