import os

from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
