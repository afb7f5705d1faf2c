"""The entry of every job of the workflow."""

from loaderbench.process.job import main

if __name__ == "__main__":
    main()
