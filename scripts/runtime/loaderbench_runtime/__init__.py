"""The part of loaderbench that runs inside a training job. It imports nothing else of ours."""
