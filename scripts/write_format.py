"""The measured process of an ingestion. Runs inside the format's env."""

from loaderbench.ingest.write import write_format
from loaderbench.process.channel import serve

if __name__ == "__main__":
    serve(write_format)
