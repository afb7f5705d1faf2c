"""The measured process that copies a staged format to the local disk."""

from loaderbench.process.channel import serve
from loaderbench.storage.fetch import fetch

if __name__ == "__main__":
    serve(fetch)
