"""Files sent to and received from colleagues."""
