"""The manual. It is a package so that it is installed beside `resources`."""
