"""The command line, recipes, whole graphs and runner set-up."""
