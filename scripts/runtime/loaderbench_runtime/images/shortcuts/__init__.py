"""Faster stand-ins for functions of Pillow and torchvision, and the check that admits them."""
