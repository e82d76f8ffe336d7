# Tests and benchmarks may import Qt before `app.ui`, which explains why pyexpat must load first.
import pyexpat  # noqa: F401
