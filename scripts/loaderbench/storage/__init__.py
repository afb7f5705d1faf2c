"""The way to S3 and to mounted folders, for sources, conversions and trials alike."""
