"""Sphinx's settings. The source folder is the clone, so links work as they do on its pages."""

project = "loaderbench"
root_doc = "docs/index"
extensions = ["myst_parser"]
include_patterns = ["*.md", "docs/**.md", "config/README.md", "results/README.md"]
exclude_patterns = [".*", "dist", "results/*/**", "scripts", "tests"]
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3
html_theme = "furo"
html_title = project
