"""A study's file names and suffixes. GUI start-up imports only this module of the package."""

PACKAGE_SUFFIX = ".caesura-study"
RESULT_SUFFIX = ".caesura-result"
REPORT_FILE_NAME = "report.html"
