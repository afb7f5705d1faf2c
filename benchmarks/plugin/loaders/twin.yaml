env: pytorch
format: files
recipes:
  tuned: The same as pytorch
knobs:
  tuned: {prefetch: [2]}
