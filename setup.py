"""Installs the top-level folders under one name, so they cannot collide with a user's own `models`."""

from setuptools import setup

FOLDERS = ["pipelines", "transforms", "models", "text", "corpus"]

setup(
    packages=[f"crawlsift.{folder}" for folder in FOLDERS],
    package_dir={f"crawlsift.{folder}": folder for folder in FOLDERS},
    package_data={"": ["py.typed", "*.json", "*/*.json", "*/*.toml", "page/*"]},
    include_package_data=False,  # or setuptools warns of each folder of data
)
