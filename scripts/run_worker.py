"""The entry of every worker: all that the runner starts in a library's Python."""

from loaderbench.worker.entry import main

if __name__ == "__main__":
    main()
