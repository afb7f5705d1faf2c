"""`faster`: the shortcuts for images, around a dataset or a loader of the user's."""
