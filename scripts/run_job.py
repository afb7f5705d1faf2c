"""The entry of every job of the workflow."""

from loaderbench.harness.process.job import main

if __name__ == "__main__":
    main()
