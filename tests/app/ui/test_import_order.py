import subprocess
import sys

SCRIPT = """
import io, sys
import app.ui.application
import openpyxl

module_names = list(sys.modules)
assert module_names.index("pyexpat") < module_names.index("PySide6")
buffer = io.BytesIO()
openpyxl.Workbook().save(buffer)
print(openpyxl.load_workbook(buffer).sheetnames)
"""


def test_xlsx_is_readable_after_the_window_has_loaded_qt():
    # A new process is required: pytest imports pyexpat itself.
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).strip() == "['Sheet']"
