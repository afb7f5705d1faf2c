"""From a user's source, in whichever layout, to a stored dataset or a converted one."""
