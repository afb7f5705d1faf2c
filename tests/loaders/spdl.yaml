remarks:
  stock/odd-files: Pillow decoded
