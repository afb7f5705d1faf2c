"""The tuned decoder, for adapters of your own."""

from loaderbench.workloads.images.turbo import Box, decode, whole

__all__ = ["Box", "decode", "whole"]
