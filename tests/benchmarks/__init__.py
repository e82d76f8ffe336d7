import pyexpat  # noqa: F401 (must load before Qt, which can load an older libexpat)
