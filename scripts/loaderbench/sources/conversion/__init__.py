"""`convert`: describes every sample, and then writes, proves and ships the format in parts."""
